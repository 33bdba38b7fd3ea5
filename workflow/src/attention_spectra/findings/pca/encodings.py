"""The head projects tokens onto the first principal axis

At the optimum, the paper says, an infinite prompt's output is a Gaussian that lies wholly on the
first principal axis u₁ and has the tokens' own variance there, σ₁. It is the projection that
principal component analysis makes.

Top: the first tokens of sampled prompts and the head's outputs for them, at the infinite prompt's
optimum, for one covariance and three prompt lengths L. Bottom: the outputs' density along u₁,
beside the predicted Gaussian. Right: while the infinite prompt's head is trained, the relative
distance from its output's covariance to the predicted σ₁u₁u₁ᵀ, as the median and the middle half of
the runs.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.criteria import compared, judged, under
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import merge_last_column
from attention_spectra.plots.theme import BLUE, GREY, SKY, THEORY, band, panels

MAX_COVARIANCE_ERROR = 0.02  # relative
DRAWN_TOKENS = 400  # tokens drawn for each prompt length
HISTOGRAM_EDGES = np.linspace(-3.6, 3.6, 25)
DENSITY_GRID = np.linspace(-3.6, 3.6, 73)  # where the predicted density is drawn


def output_covariance_error(mu: Floats, cov: Floats, lam: float) -> Floats:
    """Return each run's relative distance from the covariance of λΣμμᵀX to σ_1 u_1 u_1ᵀ.

    `mu` has the shape (run, d) and `cov` (run, d, d). A run that diverged scores 1, as does a head
    with no output.
    """
    operator = lam * cov @ mu[:, :, None] @ mu[:, None, :]
    variances, directions = np.linalg.eigh(cov)
    sigma_1, u_1 = variances[:, -1], directions[:, :, -1:]
    gap = operator @ cov @ operator.mT - sigma_1[:, None, None] * u_1 @ u_1.mT
    return np.nan_to_num(np.linalg.matrix_norm(gap) / sigma_1, nan=1.0)


def encodings_table(encoded: Mapping[int, tuple[Floats, ...]]) -> pd.DataFrame:
    """Return the rows that show each prompt length's tokens and encodings.

    `encoded` maps a length to its tokens and its encodings, each of shape (prompt, d), in Σ's
    eigenbasis and divided by √σ_1. The first few become points. The first coordinates of all the
    encodings become a histogram, beside the predicted density.
    """
    centres = (HISTOGRAM_EDGES[1:] + HISTOGRAM_EDGES[:-1]) / 2
    width = HISTOGRAM_EDGES[1] - HISTOGRAM_EDGES[0]
    parts = []
    for length, (tokens, outputs) in encoded.items():
        counts, _ = np.histogram(outputs[:, 0], HISTOGRAM_EDGES)
        series: dict[str, tuple[Floats, Floats]] = {
            "token": (tokens[:DRAWN_TOKENS, 0], tokens[:DRAWN_TOKENS, 1]),
            "encoding": (outputs[:DRAWN_TOKENS, 0], outputs[:DRAWN_TOKENS, 1]),
            "density": (centres, counts / (len(outputs) * width)),
            "limit": (DENSITY_GRID, np.exp(-(DENSITY_GRID**2) / 2) / np.sqrt(2 * np.pi)),
        }
        parts += [
            pd.DataFrame({"length": length, "part": part, "x": x, "y": y})
            for part, (x, y) in series.items()
        ]
    return pd.concat(parts, ignore_index=True)


def measure(sources: list[Results], settings: Settings) -> Findings:
    """Tabulate the encodings and the training. The evidence is each run's first and last error."""
    (results,) = sources
    steps, states, _ = results.arrays("softmax")["GD", "L = ∞"]
    (cov,) = results.arrays("draws")["covariances"]
    lam = settings["infinite"]["lam"]
    errors = np.array([output_covariance_error(mu, cov, lam) for mu in states])
    training = {"length": np.inf, "part": "error", "x": steps[1:], **quartiles(errors[1:], "y")}
    table = pd.concat([encodings_table(results.arrays("shown")), pd.DataFrame(training)])
    return table, pd.DataFrame({"error": errors[-1], "null": errors[0]})


def _draw_training(axes: Axes, rows: pd.DataFrame) -> None:
    band(axes, rows, "x", "y", color=BLUE)
    axes.axhline(MAX_COVARIANCE_ERROR, label="criterion", **THEORY)
    axes.set(title="Training, L = ∞", xscale="log", yscale="log", xlabel="Step")
    axes.set_ylabel("Relative error of the output's covariance")
    axes.legend(loc="lower left")


def _draw_prompt_length(top: Axes, bottom: Axes, rows: pd.DataFrame) -> None:
    """Draw one prompt length's tokens and encodings, and below them the encodings' density."""
    tokens, outputs = rows[rows["part"] == "token"], rows[rows["part"] == "encoding"]
    top.scatter(tokens["x"], tokens["y"], s=4, color=GREY, alpha=0.5, lw=0, label="tokens")
    top.scatter(outputs["x"], outputs["y"], s=4, color=BLUE, lw=0, label="encodings")
    top.axhline(0, **THEORY)

    density, limit = rows[rows["part"] == "density"], rows[rows["part"] == "limit"]
    width = density["x"].diff().mean()
    bottom.bar(density["x"], density["y"], width, color=SKY, lw=0.3, label="encodings' density")
    bottom.plot(limit["x"], limit["y"], label="infinite prompt's law", **THEORY)
    bottom.set_xlabel(r"On $u_1$, over $\sqrt{\sigma_1}$")


def draw(table: pd.DataFrame) -> Figure:
    lengths = table[table["part"] != "error"].groupby("length")
    columns = len(lengths) + 1  # the last shows training
    figure, grid = panels(2, columns, height=3.9, height_ratios=[2, 1])
    *top_row, top_right = grid[:columns]
    *bottom_row, bottom_right = grid[columns:]
    training = merge_last_column(top_right, bottom_right)
    for axes in (*top_row[1:], *bottom_row):
        axes.sharex(top_row[0])
    for first, *others in (top_row, bottom_row):
        for axes in others:
            axes.sharey(first)
            axes.tick_params(labelleft=False)

    _draw_training(training, table[table["part"] == "error"])
    for top, bottom, (length, rows) in zip(top_row, bottom_row, lengths, strict=True):
        _draw_prompt_length(top, bottom, rows)
        top.set_title(f"L = {length:g}")
    top_row[0].set_ylabel(r"Coordinate on $u_2$, over $\sqrt{\sigma_1}$")
    bottom_row[0].set_ylabel("Density")
    top_handles, _ = top_row[0].get_legend_handles_labels()
    bottom_handles, _ = bottom_row[0].get_legend_handles_labels()
    handles = top_handles + bottom_handles
    figure.legend(handles=handles, loc="outside lower center", ncols=4, markerscale=2)
    return figure


def encoding_law(runs: pd.DataFrame) -> Claim:
    """Judge whether the trained head's output has the covariance σ_1 u_1 u_1ᵀ."""
    error = median_interval(runs["error"])
    text = f"the median relative error of the output's covariance is below {MAX_COVARIANCE_ERROR}"
    return judged(
        "On an infinitely long prompt, the trained head's output varies only along the first "
        "principal axis, and as much as the tokens do there",
        error,
        under(text, error, MAX_COVARIANCE_ERROR, name="the covariance's relative error"),
        control=compared("untrained head", runs["null"], runs["error"], higher=False),
    )


CLAIMS = {"encoding-law": encoding_law}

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
from attention_spectra.plots.cosines import join_column
from attention_spectra.plots.theme import BLUE, GREY, SKY, THEORY, band, panels

COVARIANCE_ERROR = 0.02
POINTS = 400
EDGES = np.linspace(-3.6, 3.6, 25)
CURVE = np.linspace(-3.6, 3.6, 73)


def output_covariance_error(mu: Floats, cov: Floats, lam: float) -> Floats:
    """For each run, the relative distance from the covariance of λΣμμᵀX to σ_1 u_1 u_1ᵀ.

    A run that diverged scores 1, as a head with no output does.
    """
    operator = lam * cov @ mu[:, :, None] @ mu[:, None, :]
    variances, directions = np.linalg.eigh(cov)
    top, axis = variances[:, -1], directions[:, :, -1:]
    gap = operator @ cov @ operator.mT - top[:, None, None] * axis @ axis.mT
    return np.nan_to_num(np.linalg.matrix_norm(gap) / top, nan=1.0)


def encodings_table(encoded: Mapping[int, tuple[Floats, ...]]) -> pd.DataFrame:
    """Each length's tokens and encodings (prompt, d), in Σ's eigenbasis over √σ_1: the first few
    as points, and all the encodings' first coordinates as a density beside the limit's."""
    centres, width = (EDGES[1:] + EDGES[:-1]) / 2, EDGES[1] - EDGES[0]
    parts = []
    for length, (tokens, outputs) in encoded.items():
        series: dict[str, tuple[Floats, Floats]] = {
            "token": (tokens[:POINTS, 0], tokens[:POINTS, 1]),
            "encoding": (outputs[:POINTS, 0], outputs[:POINTS, 1]),
            "density": (centres, np.histogram(outputs[:, 0], EDGES)[0] / (len(outputs) * width)),
            "limit": (CURVE, np.exp(-(CURVE**2) / 2) / np.sqrt(2 * np.pi)),
        }
        parts += [
            pd.DataFrame({"length": length, "part": part, "x": x, "y": y})
            for part, (x, y) in series.items()
        ]
    return pd.concat(parts, ignore_index=True)


def measure(sources: list[Results], settings: Settings) -> Findings:
    (stored,) = sources
    steps, states, _ = stored.arrays("softmax")["GD", "L = ∞"]
    (cov,), lam = stored.arrays("draws")["covariances"], settings["infinite"]["lam"]
    errors = np.array([output_covariance_error(mu, cov, lam) for mu in states])
    training = {"length": np.inf, "part": "error", "x": steps[1:], **quartiles(errors[1:], "y")}
    table = pd.concat([encodings_table(stored.arrays("shown")), pd.DataFrame(training)])
    return table, pd.DataFrame({"error": errors[-1], "null": errors[0]})


def _draw_training(axes: Axes, rows: pd.DataFrame) -> None:
    band(axes, rows, "x", "y", color=BLUE)
    axes.axhline(COVARIANCE_ERROR, label="criterion", **THEORY)
    axes.set(title="Training, L = ∞", xscale="log", yscale="log", xlabel="Step")
    axes.set_ylabel("Relative error of the output's covariance")
    axes.legend(loc="lower left")


def draw(table: pd.DataFrame) -> Figure:
    lengths = table[table["part"] != "error"].groupby("length")
    count = len(lengths)
    figure, grid = panels(2, count + 1, height=3.9, height_ratios=[2, 1])
    training = join_column(grid.pop(count), grid.pop())
    for index, axes in enumerate(grid[1:], 1):
        axes.sharex(grid[0])
        if index % count:
            axes.sharey(grid[index - index % count])
            axes.tick_params(labelleft=False)
    _draw_training(training, table[table["part"] == "error"])
    for top, bottom, (length, rows) in zip(grid[:count], grid[count:], lengths, strict=True):
        tokens, outputs, density, limit = (
            rows[rows["part"] == part] for part in ("token", "encoding", "density", "limit")
        )
        top.scatter(tokens["x"], tokens["y"], s=4, color=GREY, alpha=0.5, lw=0, label="tokens")
        top.scatter(outputs["x"], outputs["y"], s=4, color=BLUE, lw=0, label="encodings")
        top.axhline(0, **THEORY)
        top.set_title(f"L = {length:g}")
        width = density["x"].diff().mean()
        bottom.bar(density["x"], density["y"], width, color=SKY, lw=0.3, label="encodings' density")
        bottom.plot(limit["x"], limit["y"], label="infinite prompt's law", **THEORY)
        bottom.set_xlabel(r"On $u_1$, over $\sqrt{\sigma_1}$")
    grid[0].set_ylabel(r"Coordinate on $u_2$, over $\sqrt{\sigma_1}$")
    grid[count].set_ylabel("Density")
    handles = [h for axes in grid[::count] for h in axes.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, markerscale=2)
    return figure


def encoding_law(runs: pd.DataFrame) -> Claim:
    error = median_interval(runs["error"])
    text = f"the median relative error of the output's covariance is below {COVARIANCE_ERROR}"
    return judged(
        "On an infinitely long prompt, the trained head's output varies only along the first "
        "principal axis, and as much as the tokens do there",
        error,
        under(text, error, COVARIANCE_ERROR),
        control=compared("untrained head", runs["null"], runs["error"], higher=False),
    )


CLAIMS = {"encoding-law": encoding_law}

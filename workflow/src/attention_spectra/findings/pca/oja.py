"""Attention's training is a relative of Oja's rule

Oja's rule is the classical way in which one neuron learns the first principal component u₁. The
paper says that gradient flow on the attention head's parameter μ, rewritten in the variable w =
Σ^½μ, is a close relative of Oja's flow.

Left: the attention flow, as μ and as w, with time in units of 1/(λσ₁²), and Oja's flow, with time
in units of 1/σ₁, where σ₁ is the largest variance. Middle: gradient descent (GD) and power
iteration, which are given the covariance, and Oja's rule and the SVD, which see the same stream of
32 samples a step. Right: the gap between the transformed flow of μ and the flow of w integrated on
its own. Cosines are on a plain axis above, and with equal room for each further nine below. Lines
are medians and bands the middle half of the runs.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import (
    absolute_cosine,
    cosine_curves,
    quartiles,
    random_cosine,
)
from attention_spectra.metrics.criteria import judged, over, under
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.recovery import RECOVERED
from attention_spectra.metrics.verdicts import EXACT, Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import CosineAxes, join_column
from attention_spectra.plots.theme import BLUE, GREEN, ORANGE, PURPLE, SKY, THEORY, band, panels

Paths = tuple[Floats, ...]  # time, u_1, μ, Σ^1/2 μ, w, Oja
PANELS = {
    "flows": (
        "Flows",
        "Rescaled time",
        [{"color": BLUE}, {"color": SKY, "linestyle": "--"}, {"color": ORANGE}],
    ),
    "iterations": (
        "Iterations",
        "Step",
        [{"color": BLUE}, {"color": GREEN}, {"color": ORANGE}, {"color": PURPLE, "ls": "--"}],
    ),
}


def _gaps(mapped: Floats, whitened: Floats) -> Floats:
    return np.linalg.norm(mapped - whitened, axis=-1) / np.linalg.norm(whitened, axis=-1)


def oja_table(flows: Paths, iterations: pd.DataFrame) -> pd.DataFrame:
    """`iterations` holds the discrete methods' cosine curves. `x` is time or the iteration."""
    times, target, attention, mapped, whitened, oja = flows
    curves = {
        ("flows", "attention, μ"): absolute_cosine(attention, target),
        ("flows", "attention, w"): absolute_cosine(mapped, target),
        ("flows", "Oja's flow"): absolute_cosine(oja, target),
        ("gap", "gap"): _gaps(mapped, whitened),
    }
    parts = [
        pd.DataFrame({"panel": panel, "method": method, "x": times, **quartiles(values, "y")})
        for (panel, method), values in curves.items()
    ]
    stepped = iterations.rename(columns={"step": "x", "cosine": "y"})
    return pd.concat([*parts, stepped.assign(panel="iterations")], ignore_index=True)


def oja_evidence(flows: Paths) -> pd.DataFrame:
    """For each run, the largest relative gap, and the cosine between the two flows' ends."""
    _, target, _, mapped, whitened, oja = flows
    end = oja[-1] / np.linalg.norm(oja[-1], axis=-1, keepdims=True)
    return pd.DataFrame(
        {
            "gap": _gaps(mapped, whitened).max(0),
            "cosine": absolute_cosine(mapped[-1], end),
            "null": random_cosine(target.shape[-1]),
        }
    )


def measure(sources: list[Results], _settings: Settings) -> Findings:
    (stored,) = sources
    flows = stored.arrays("flows")["flows"]
    return oja_table(flows, cosine_curves(stored.arrays("iterations"), ["method"])), oja_evidence(
        flows
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 3, height=4.6)
    right = join_column(grid[2], grid[5])
    for column, (panel, (title, label, styles)) in enumerate(PANELS.items()):
        axes = CosineAxes(grid[column], grid[column + 3])
        curves = table[table["panel"] == panel].rename(columns={"y": "cosine"})
        for (method, rows), style in zip(curves.groupby("method", sort=False), styles, strict=True):
            axes.band(rows, "x", str(method), **style)
        axes.label(title, label, "" if column else "Absolute cosine with $u_1$")
        axes.plain.set_xscale("log")
        axes.plain.legend(loc="lower right")
    band(right, table[table["panel"] == "gap"], "x", "y", color=BLUE)
    right.axhline(EXACT, label="criterion", **THEORY)
    right.legend(loc="upper left", bbox_to_anchor=(0, 0.95))
    right.set(
        title="Change of variables",
        xscale="log",
        yscale="log",
        xlabel="Rescaled time",
        ylabel=r"$\|\Sigma^{1/2}\mu - w\|\ /\ \|w\|$",
    )
    return figure


def oja_equivalence(runs: pd.DataFrame) -> Claim:
    gap, cosine = median_interval(runs["gap"]), median_interval(runs["cosine"])
    return judged(
        "After a change of variables, the head's training follows a relative of Oja's rule, the "
        "classical way for a neuron to learn a principal component, and ends where that does",
        gap,
        under("the largest relative gap from the stated equation's path is below 10⁻⁶", gap, EXACT),
        over(f"the final absolute cosine with Oja's flow is above {RECOVERED}", cosine, RECOVERED),
    )


CLAIMS = {"oja-equivalence": oja_equivalence}

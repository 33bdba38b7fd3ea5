"""Attention's training is a relative of Oja's rule

Oja's rule is the classical way in which one neuron learns the first principal component u₁. The
paper says that gradient flow on the attention head's parameter μ, rewritten in the variable w =
Σ^½μ, is a close relative of Oja's flow.

Left: the attention flow, as μ and as w, with time in units of 1/(λσ₁²), and Oja's flow, with time
in units of 1/σ₁, where σ₁ is the largest variance. Right: gradient descent (GD) and power
iteration, which are given the covariance, and Oja's rule and the SVD, which see the same stream of
32 samples a step. Cosines are on a linear axis above, and below on one with 0.9, 0.99 and 0.999
evenly spaced. Lines are medians and bands the middle half of the runs.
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
from attention_spectra.plots.cosines import CosineAxes
from attention_spectra.plots.lines import Style
from attention_spectra.plots.theme import BLUE, OLIVE, PURPLE, SKY, WINE, panels

# The arrays of the integrated flows, in this order: the times, u_1, the attention flow's μ, that μ
# mapped to Σ^1/2 μ, the flow of w integrated on its own, and Oja's flow.
Flows = tuple[Floats, ...]
TITLES = {"flows": "Flows", "iterations": "Iterations"}
X_LABELS = {"flows": "Rescaled time", "iterations": "Step"}
# For each panel, a style for each method in the table's order.
STYLES: dict[str, list[Style]] = {
    "flows": [{"color": BLUE}, {"color": SKY, "linestyle": "--"}, {"color": WINE}],
    "iterations": [
        {"color": BLUE},
        {"color": OLIVE},
        {"color": WINE},
        {"color": PURPLE, "linestyle": "--"},
    ],
}


def _relative_gaps(mapped_mu: Floats, w: Floats) -> Floats:
    """Return ‖Σ^1/2 μ − w‖ / ‖w‖ for each time and run."""
    return np.linalg.norm(mapped_mu - w, axis=-1) / np.linalg.norm(w, axis=-1)


def oja_table(flows: Flows, iterations: pd.DataFrame) -> pd.DataFrame:
    """Return the figure's rows, in which `x` is the time or the iteration.

    `iterations` holds the cosine curves of the methods that take discrete steps.
    """
    times, target, mu, mapped_mu, w, oja = flows
    curves = {
        ("flows", "attention, μ"): absolute_cosine(mu, target),
        ("flows", "attention, w"): absolute_cosine(mapped_mu, target),
        ("flows", "Oja's flow"): absolute_cosine(oja, target),
        ("gap", "gap"): _relative_gaps(mapped_mu, w),
    }
    parts = [
        pd.DataFrame({"panel": panel, "method": method, "x": times, **quartiles(values, "y")})
        for (panel, method), values in curves.items()
    ]
    iteration_rows = iterations.rename(columns={"step": "x", "cosine": "y"})
    return pd.concat([*parts, iteration_rows.assign(panel="iterations")], ignore_index=True)


def oja_evidence(flows: Flows) -> pd.DataFrame:
    """Return each run's largest relative gap, and the cosine between the two flows' ends."""
    _times, target, _mu, mapped_mu, w, oja = flows
    oja_direction = oja[-1] / np.linalg.norm(oja[-1], axis=-1, keepdims=True)
    return pd.DataFrame(
        {
            "gap": _relative_gaps(mapped_mu, w).max(0),
            "cosine": absolute_cosine(mapped_mu[-1], oja_direction),
            "null": random_cosine(target.shape[-1]),
        }
    )


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the flows and the discrete methods. The evidence is about the flows."""
    (results,) = sources
    flows = results.arrays("flows")["flows"]
    iterations = cosine_curves(results.arrays("iterations"), ["method"])
    return oja_table(flows, iterations), oja_evidence(flows)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=4.6)
    for column, (panel, styles) in enumerate(STYLES.items()):
        axes = CosineAxes(grid[column], grid[column + 2])
        curves = table[table["panel"] == panel].rename(columns={"y": "cosine"})
        for (method, rows), style in zip(curves.groupby("method", sort=False), styles, strict=True):
            axes.draw_band(rows, "x", str(method), **style)
        ylabel = "Absolute cosine with $u_1$" if column == 0 else ""
        axes.set_labels(TITLES[panel], X_LABELS[panel], ylabel)
        axes.linear.set_xscale("log")
        axes.linear.legend(loc="lower right")
    return figure


def oja_equivalence(runs: pd.DataFrame) -> Claim:
    """Judge whether Σ^1/2 μ follows the paper's flow of w, and ends where Oja's flow does."""
    gap, cosine = median_interval(runs["gap"]), median_interval(runs["cosine"])
    return judged(
        "After a change of variables, the head's training follows a relative of Oja's rule, the "
        "classical way for a neuron to learn a principal component, and ends where that does",
        gap,
        under(
            "the largest relative gap from the stated equation's path is below 10⁻⁶",
            gap,
            EXACT,
            name="the largest relative gap",
        ),
        over(
            f"the final absolute cosine with Oja's flow is above {RECOVERED}",
            cosine,
            RECOVERED,
            name="the final cosine with Oja's flow",
        ),
    )


CLAIMS = {"oja-equivalence": oja_equivalence}

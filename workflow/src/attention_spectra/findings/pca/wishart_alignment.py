"""Across many covariances, the head learns what they share

Here every prompt has its own covariance, drawn from a Wishart law that favours one direction v, the
spike, with strength θ. The paper says that a head trained on such prompts turns its parameter μ
towards v.

The absolute cosine between μ and v under gradient descent (GD) on the exact risks of infinite and
finite prompts, and under stochastic descent (SGD) on sampled covariances and prompts. The control
repeats SGD with θ = 0, where there is nothing to find. Left: on linear axes. Right: the same, with
0.9, 0.99 and 0.999 evenly spaced. Lines are medians and bands the middle half of the runs.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import alignment_table, final_cosines
from attention_spectra.metrics.recovery import recovery
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import CosineAxes, finish_training_axes
from attention_spectra.plots.theme import BLUE, OLIVE, PURPLE, WINE, panels

# In the table's order: GD on an infinite prompt, GD on a finite one, SGD, and SGD with no spike.
STYLES = (
    {"color": BLUE},
    {"color": OLIVE, "linestyle": "--"},
    {"color": WINE},
    {"color": PURPLE},
)


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the training curves. The evidence is each run's final cosines."""
    (results,) = sources
    paths = results.arrays("wishart")
    sampled, control = (path for (method, _case), path in paths.items() if method == "SGD")
    return alignment_table("Wishart", paths), final_cosines(paths["GD", "L = ∞"], sampled, control)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(1, 2, height=2.8)
    axes = CosineAxes(left, right)
    curves = table.groupby(["method", "case"], sort=False)
    for ((method, case), rows), style in zip(curves, STYLES, strict=True):
        note = " (no spike)" if case == "θ = 0" else ""
        axes.draw_band(rows, "step", f"{method}, {case}{note}", **style)
    finish_training_axes(axes, table, "", "v")
    axes.linear.legend().remove()  # it would cover the control's band, so it goes below
    figure.legend(*axes.linear.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def wishart_recovers_spike(ends: pd.DataFrame) -> Claim:
    """Judge from each run's final cosines whether the head finds the spike v."""
    statement = (
        "a head trained on prompts that each have their own random covariance finds the direction "
        "that those covariances favour"
    )
    return recovery(statement, ends, "head trained with no favoured direction")


CLAIMS = {"wishart-recovers-spike": wishart_recovers_spike}

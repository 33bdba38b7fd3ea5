"""Draws how a head's cosine with its target direction rises, for the PCA study's figures.

Cosines of 0.99 and 0.9999 look alike on a linear axis. So each curve is drawn twice: on a linear
axis from 0 to 1, and on a magnified one where 0.9, 0.99 and 0.999 are evenly spaced.
"""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec

from attention_spectra.metrics.recovery import RECOVERED
from attention_spectra.plots.theme import NULL, THEORY, WINE, band, panels

AUTHORS_STYLE: dict[str, Any] = {"label": "authors' step, batch", "color": WINE}
MAX_NINES = 6
MAGNIFIED_TICKS = ("0", "0.9", "0.99", "0.999", "0.9999", "0.99999", "≥ 0.999999")


def magnify(cosine: Any) -> Any:
    """Return a cosine's height on the magnified axis: 1 for 0.9, 2 for 0.99, and so on up to 6."""
    return -np.log10(np.maximum(1 - cosine, 10.0**-MAX_NINES))


@dataclass(frozen=True)
class CosineAxes:
    """A linear and a magnified axes that show the same cosines. Legend entries go on the first."""

    linear: Axes
    magnified: Axes

    def draw_band(self, rows: pd.DataFrame, x: str, label: str, **style: Any) -> None:
        """Draw rows of `metrics.cosine.cosine_curves`. The label counts any runs that diverged."""
        diverged = rows["diverged"].max()
        if diverged > 0:
            label += f" ({diverged:.0f} of {rows['runs'].max():.0f} diverged)"
        magnified_rows = rows.assign(
            cosine=magnify(rows["cosine"]), low=magnify(rows["low"]), high=magnify(rows["high"])
        )
        band(self.linear, rows, x, "cosine", label=label, **style)
        band(self.magnified, magnified_rows, x, "cosine", **style)

    def draw_level(self, cosine: float, label: str, **style: Any) -> None:
        """Draw a horizontal line at this cosine."""
        self.linear.axhline(cosine, label=label, **style)
        self.magnified.axhline(magnify(cosine), **style)

    def draw_criterion(self) -> None:
        """Mark the cosine above which a direction counts as recovered, on the magnified axes."""
        self.magnified.axhline(magnify(RECOVERED), **THEORY)
        self.linear.plot([], [], label=f"criterion, {RECOVERED}", **THEORY)  # for the legend

    def set_labels(self, title: str, xlabel: str, ylabel: str, highest: float = 1.0) -> None:
        """Set labels and limits. The magnified axis ends at 0.999, or higher to show `highest`."""
        top = max(math.ceil(magnify(highest) - 0.2), 3)
        self.linear.set(title=title, xlabel=xlabel, ylabel=ylabel, ylim=(0, 1.02))
        self.magnified.set_yticks(range(top + 1), MAGNIFIED_TICKS[: top + 1])
        self.magnified.set(xlabel=xlabel, xscale="log", ylim=(0, top + 0.2))
        self.magnified.set_ylabel("The same, magnified near 1" if ylabel else "")


def cosine_panels(columns: int) -> tuple[Figure, list[CosineAxes]]:
    """Return a figure, and for each column a linear axes above a magnified one."""
    figure, grid = panels(2, columns, height=4.4, sharey="row")
    return figure, [CosineAxes(grid[column], grid[columns + column]) for column in range(columns)]


def merge_last_column(top: Axes, bottom: Axes) -> Axes:
    """Replace the two axes of a figure's last column by one tall axes, and return it."""
    top.set_subplotspec(cast(GridSpec, top.get_gridspec())[:, -1])
    bottom.remove()
    return top


def finish_training_axes(axes: CosineAxes, table: pd.DataFrame, title: str, target: str) -> None:
    """Add the null, the criterion, labels and a legend to curves of cosine against training step.

    `table` comes from `metrics.cosine.alignment_table`. `target` is the symbol of the direction to
    be learnt, such as "u_1", or "" to leave the y axes unlabelled.
    """
    axes.draw_level(table["null"].iloc[0], "random direction", **NULL)
    axes.draw_criterion()
    ylabel = f"Absolute cosine of $\\mu$ with ${target}$" if target else ""
    axes.set_labels(title, "Step", ylabel, table["high"].max())
    axes.linear.legend(loc="lower right", ncols=2, columnspacing=1, handlelength=1.5)
    axes.linear.margins(x=0.01)
    axes.magnified.margins(x=0)

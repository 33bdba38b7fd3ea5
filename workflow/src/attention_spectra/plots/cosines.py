"""What the figures of training share: cosines on a plain axis, and on one that magnifies 1."""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec

from attention_spectra.metrics.recovery import RECOVERED
from attention_spectra.plots.theme import NULL, THEORY, band, panels

NINES = 6
TICKS = ("0", "0.9", "0.99", "0.999", "0.9999", "0.99999", "≥ 0.999999")


def nines(cosine: Any) -> Any:
    return -np.log10(np.maximum(1 - cosine, 10.0**-NINES))


@dataclass(frozen=True)
class CosineAxes:
    """The same curves twice: from 0 to 1, and with 0.9, 0.99 and 0.999 evenly spaced."""

    plain: Axes
    magnified: Axes

    def band(self, rows: pd.DataFrame, x: str, label: str, **style: Any) -> None:
        """A median and its quartiles, with a count of the runs that diverged."""
        if (lost := rows["diverged"].max()) > 0:
            label += f" ({lost:.0f} of {rows['runs'].max():.0f} diverged)"
        scaled = rows.assign(**{name: nines(rows[name]) for name in ("cosine", "low", "high")})
        band(self.plain, rows, x, "cosine", label=label, **style)
        band(self.magnified, scaled, x, "cosine", **style)

    def level(self, cosine: float, label: str, **style: Any) -> None:
        self.plain.axhline(cosine, label=label, **style)
        self.magnified.axhline(nines(cosine), **style)

    def criterion(self) -> None:
        self.magnified.axhline(nines(RECOVERED), **THEORY)
        self.plain.plot([], [], label=f"criterion, {RECOVERED}", **THEORY)  # for the legend

    def label(self, title: str, x: str, y: str, best: float = 1.0) -> None:
        """The magnified axis reaches 0.999, and as much further as the `best` cosine needs."""
        top = max(math.ceil(nines(best) - 0.2), 3)
        self.plain.set(title=title, xlabel=x, ylabel=y, ylim=(0, 1.02))
        self.magnified.set_yticks(range(top + 1), TICKS[: top + 1])
        self.magnified.set(xlabel=x, xscale="log", ylim=(0, top + 0.2))
        self.magnified.set_ylabel(y and "The same, magnified near 1")


def cosine_panels(columns: int) -> tuple[Figure, list[CosineAxes]]:
    figure, grid = panels(2, columns, height=4.4, sharey="row")
    return figure, list(map(CosineAxes, grid[:columns], grid[columns:]))


def join_column(top: Axes, bottom: Axes) -> Axes:
    """One panel in the place of the last column's two."""
    top.set_subplotspec(cast(GridSpec, top.get_gridspec())[:, -1])
    bottom.remove()
    return top


def training_axes(axes: CosineAxes, table: pd.DataFrame, title: str, target: str) -> None:
    """Only a panel that is given the `target`'s symbol gets labels on its y axes."""
    axes.level(table["null"].iloc[0], "random direction", **NULL)
    axes.criterion()
    label = target and f"Absolute cosine of $\\mu$ with ${target}$"
    axes.label(title, "Step", label, table["high"].max())
    axes.plain.legend(loc="center right", bbox_to_anchor=(1, 0.62))
    axes.plain.margins(x=0.01)
    axes.magnified.margins(x=0)


def slope_text(rows: pd.DataFrame) -> str:
    """From the columns `slope` and `slope_high`: the estimate and its 95% margin."""
    slope, high = rows["slope"].iloc[0], rows["slope_high"].iloc[0]
    margin = "" if math.isnan(high) else f" ± {max(high - slope, 0.01):.2f}"
    return f"slope {slope:.2f}{margin}".replace("-", "−")

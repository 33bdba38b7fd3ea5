"""What the figures of a risk's landscape share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.metrics.verdicts import EXACT
from attention_spectra.plots.theme import BLUE, INK, ORANGE, RED, SEQUENTIAL, THEORY, band

KINDS: dict[str, dict[str, Any]] = {
    "minimum": {"marker": "*", "s": 90, "color": ORANGE},
    "saddle": {"marker": "X", "s": 40, "color": RED},
    "maximum": {"marker": "^", "s": 36, "color": "white"},
    "degenerate": {"marker": "s", "s": 24, "color": "white"},
}
ROUNDING = 1e-17


def _mark(axes: Axes, rows: pd.DataFrame) -> None:
    for kind, style in KINDS.items():
        if len(points := rows[rows["kind"] == kind]):
            axes.scatter(points["x"], points["y"], label=kind, ec=INK, lw=0.6, zorder=3, **style)


def draw_plane(axes: Axes, rows: pd.DataFrame, lowest: float) -> ContourSet:
    """Contours of the risk from `lowest` up, the flow's lines, and the critical points."""
    # The corners are far higher than any critical point, and would use up the colours.
    levels = MaxNLocator(14).tick_values(lowest, 1.05)
    surface = rows[rows["part"] == "surface"].pivot(index="y", columns="x", values="risk")
    filled = axes.contourf(
        surface.columns, surface.index, surface, levels, cmap=SEQUENTIAL, extend="max"
    )
    for number, path in rows[rows["part"] == "path"].groupby("path"):
        label = "gradient flow" if number == 0 else None
        axes.plot(path["x"], path["y"], color="white", linewidth=1.8)
        axes.plot(*path[["x", "y"]].T.values, "o-", c=INK, lw=0.8, markevery=[0], label=label)
    _mark(axes, rows[rows["part"] == "point"])
    ticks = np.linspace(-1, 1, 5)
    axes.set(xticks=ticks, yticks=ticks, xlim=surface.columns[[0, -1]], ylim=surface.index[[0, -1]])
    return filled


def draw_errors(axes: Axes, table: pd.DataFrame, title: str) -> None:
    rows = table[table["part"] == "error"]
    _mark(axes, rows.assign(y=rows["y"].clip(lower=ROUNDING)))
    axes.axhline(EXACT, label="criterion", **THEORY)
    axes.set(title=title, xlabel="Run", yscale="log", ylim=(ROUNDING / 10, 10))
    axes.set_ylabel("Largest relative error")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))


def draw_approach(axes: Axes, table: pd.DataFrame) -> None:
    band(axes, table[table["part"] == "approach"], "x", "y", color=BLUE, marker="o")
    axes.set(title="A finite prompt's minimum", xscale="log", yscale="log")
    axes.set(xlabel="Prompt length $L$", ylabel="Relative distance from L = ∞")


def landscape_legend(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries))

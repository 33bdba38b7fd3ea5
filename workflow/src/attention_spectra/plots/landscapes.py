"""Draws the panels that the PCA study's three figures of a risk landscape share.

The risk is an attention head's reconstruction error as a function of its parameter μ. Each figure
has one table, whose column `part` says what a row is: `surface` (the risk on a grid), `path` (a
step of gradient flow), `point` (a critical point), `error` or `approach`.
"""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.plots.theme import BLUE, INK, PURPLE, SEQUENTIAL, band

CRITICAL_POINT_STYLES: dict[str, dict[str, Any]] = {
    "minimum": {"marker": "*", "s": 90, "color": "white"},
    "saddle": {"marker": "X", "s": 40, "color": PURPLE},
    "maximum": {"marker": "^", "s": 36, "color": "white"},
    "degenerate": {"marker": "s", "s": 24, "color": "white"},
}


def _draw_critical_points(axes: Axes, rows: pd.DataFrame) -> None:
    """Mark each row's `x` and `y` with the symbol of its `kind`."""
    for kind, style in CRITICAL_POINT_STYLES.items():
        points = rows[rows["kind"] == kind]
        if not points.empty:
            axes.scatter(points["x"], points["y"], label=kind, ec=INK, lw=0.6, zorder=3, **style)


def draw_plane(axes: Axes, rows: pd.DataFrame, lowest_risk: float) -> ContourSet:
    """Draw the risk's contours, the paths of gradient flow and the critical points on a plane.

    Returns the contours, for a colour bar.
    """
    # The corners are far higher than any critical point, and would use up the colours.
    levels = MaxNLocator(14).tick_values(lowest_risk, 1.05)
    surface = rows[rows["part"] == "surface"].pivot(index="y", columns="x", values="risk")
    contours = axes.contourf(
        surface.columns, surface.index, surface, levels, cmap=SEQUENTIAL, extend="max"
    )
    for number, path in rows[rows["part"] == "path"].groupby("path"):
        label = "gradient flow" if number == 0 else None
        axes.plot(path["x"], path["y"], color="white", linewidth=1.8)  # an outline
        axes.plot(path["x"], path["y"], "o-", color=INK, linewidth=0.8, markevery=[0], label=label)
    _draw_critical_points(axes, rows[rows["part"] == "point"])
    ticks = np.linspace(-1, 1, 5)
    axes.set(xticks=ticks, yticks=ticks, xlim=surface.columns[[0, -1]], ylim=surface.index[[0, -1]])
    return contours


def draw_approach(axes: Axes, table: pd.DataFrame) -> None:
    """Draw how a finite prompt's minimum approaches the infinite prompt's as the prompt grows."""
    band(axes, table[table["part"] == "approach"], "x", "y", color=BLUE, marker="o")
    axes.set(title="A finite prompt's minimum", xscale="log", yscale="log")
    axes.set(xlabel="Prompt length $L$", ylabel="Relative distance from L = ∞")


def landscape_legend(figure: Figure) -> None:
    """Add one legend below the figure, with each label of its panels once."""
    handles_by_label: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        handles_by_label.update(zip(labels, handles, strict=True))
    labels, handles = list(handles_by_label), list(handles_by_label.values())
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels))

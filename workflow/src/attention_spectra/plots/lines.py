"""Draws the rows of `metrics.curves`, with one style for each series across all figures."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from attention_spectra.metrics.curves import REPLICATES
from attention_spectra.plots.theme import (
    BLUE,
    GREEN,
    GREY,
    INK,
    NULL,
    ORANGE,
    PALETTE,
    RED,
    band,
    literal,
)

Style = Mapping[str, Any]

SHARED: dict[str, Style] = {
    "model": {"color": BLUE},
    "shuffled walk": {"color": ORANGE, "linestyle": "--"},
    "previous-token control": {"color": GREEN, "linestyle": "-."},
    "bigram counter": {"color": GREEN, "linestyle": "-."},
    "input": {"color": INK, "linestyle": "--"},
    "null, 99th percentile": {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 0.8},
}
BY_SIDE: dict[str, Style] = {
    prefix + side: {"color": colour}
    for prefix in ("", "null, ")
    for side, colour in (("predecessors", RED), ("successors", GREEN))
}


def series_names(table: pd.DataFrame, panel: str) -> list[str]:
    return list(table.loc[table["panel"] == panel, "series"].unique())


def draw_lines(
    axes: Axes,
    table: pd.DataFrame,
    panel: str,
    styles: Mapping[str, Style] | None = None,
    **common: Any,
) -> None:
    for name, rows in table[table["panel"] == panel].groupby("series", sort=False):
        default = SHARED.get(str(name), NULL if str(name).startswith("null") else {})
        style = {
            **({} if len(rows) == 2 else common),
            **default,
            **(styles or {}).get(str(name), {}),
        }
        if len(rows) == 1:  # a line through one point is invisible
            style["marker"] = "o"
        band(axes, rows, "x", "y", label=literal(str(name)), **style)
        dots = table[(table["panel"] == panel + REPLICATES) & (table["series"] == name)]
        if len(dots):
            draw_replicates(axes, dots, axes.lines[-1].get_color())


def draw_replicates(axes: Axes, rows: pd.DataFrame, colour: Any) -> None:
    axes.scatter(rows["x"], rows["y"], s=5, color=colour, alpha=0.45, linewidths=0, zorder=1.5)


def layer_axis(axes: Axes) -> None:
    axes.set_xlabel("Layer")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def context_axis(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="Context length (words)")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")


def log_y(axes: Axes) -> None:
    """A log scale whose range follows the lines, for a band may reach zero."""
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    values = values[np.isfinite(values) & (values > 0)]
    if len(values):
        axes.set(yscale="log", ylim=(values.min() / 1.6, values.max() * 1.6))


def point_style(index: int) -> Style:
    """Tells unordered series apart by both colour and shape."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": "os^Dv"[index % 5]}


def draw_points(axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
    """Unconnected means, with their intervals as bars."""
    axes.plot(rows["x"], rows["y"], **{"marker": "o", "linestyle": "", **style})
    axes.vlines(rows["x"], rows["low"], rows["high"], color=style["color"], linewidth=0.9)


def draw_scores(
    axes: Axes, table: pd.DataFrame, panel: str, styles: Mapping[str, Style] | None = None
) -> None:
    """The rows of `curves.scores`: each mean with its interval, and its replicates beside it."""
    means, dots = (table[table["panel"] == name] for name in (panel, panel + REPLICATES))
    for name, rows in means.groupby("series", sort=False):
        colour = {**SHARED, **(styles or {})}.get(str(name), {}).get("color", BLUE)
        draw_points(axes, rows.assign(x=rows["x"] + 0.1), color=colour)
        own = dots[dots["series"] == name]
        draw_replicates(axes, own.assign(x=own["x"] - 0.12), colour)
    names = [fill(literal(name), 9, break_long_words=False) for name in means["series"]]
    axes.set_xticks(means["x"], names, size=6.5)
    axes.set_xlim(-0.6, len(names) - 0.4)


def shared_legend(figure: Figure, grid: Sequence[Axes], columns: int = 5) -> None:
    """One entry for each series in any of the axes, below the figure."""
    lines = {line.get_label(): line for axes in grid for line in axes.lines}
    named = [line for label, line in lines.items() if not str(label).startswith("_")]
    figure.legend(handles=named, loc="outside lower center", ncols=columns)

"""Draws curves with their 95% intervals, and keeps each series' style the same in every figure.

The input is a table of `metrics.curves`, with the columns `panel`, `series`, `x`, `y`, `low` and
`high`. Rows in the panel `<panel>, replicates` hold single replicates, which are drawn as dots.
"""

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
    CONTROL_COLOUR,
    GREY,
    INDIGO,
    INK,
    NULL,
    OLIVE,
    OWN_WORD_COLOUR,
    PALETTE,
    SHUFFLED_COLOUR,
    band,
    literal,
)

Style = Mapping[str, Any]

# The default styles of the series that many figures have.
SHARED: dict[str, Style] = {
    "model": {"color": BLUE},
    "model, own-word": {"color": OWN_WORD_COLOUR},
    "shuffled walk": {"color": SHUFFLED_COLOUR, "linestyle": "--"},
    "previous-token control": {"color": CONTROL_COLOUR, "linestyle": "-."},
    "bigram counter": {"color": CONTROL_COLOUR, "linestyle": "-."},
    "input": {"color": INK, "linestyle": "--"},
    "null, 99th percentile": {"color": GREY, "linestyle": (0, (4, 2)), "linewidth": 0.8},
}
# The colours of a word's two kinds of neighbour on a directed graph.
BY_SIDE: dict[str, Style] = {
    "predecessors": {"color": INDIGO},
    "successors": {"color": OLIVE},
    "null, predecessors": {"color": INDIGO},
    "null, successors": {"color": OLIVE},
}
NULL_OR_PERCENTILE = "null (of alignments, its 99th percentile)"
MARKERS = ("o", "s", "^", "D", "v")


def series_names(table: pd.DataFrame, panel: str) -> list[str]:
    """Return the names of a panel's series, in the table's order."""
    return list(table.loc[table["panel"] == panel, "series"].unique())


def draw_lines(
    axes: Axes,
    table: pd.DataFrame,
    panel: str,
    styles: Mapping[str, Style] | None = None,
    **common: Any,
) -> None:
    """Draw each series of a panel as a line, with its interval shaded and its replicates as dots.

    Args:
        axes: Where to draw.
        table: Rows such as those of `curve` and `level`.
        panel: The value of the column `panel` whose rows are drawn.
        styles: Options of matplotlib's `plot` for some series, by name. They override all others.
        **common: Such options for every series, except those of two rows, as a `level` has.
    """
    styles = styles or {}
    replicates = table[table["panel"] == panel + REPLICATES]
    for series, rows in table[table["panel"] == panel].groupby("series", sort=False):
        name = str(series)
        is_level = len(rows) == 2
        style = {} if is_level else dict(common)
        style.update(_default_style(name))
        style.update(styles.get(name, {}))
        if len(rows) == 1:  # a line through one point is invisible
            style["marker"] = "o"
        band(axes, rows, "x", "y", label=literal(name), **style)
        dots = replicates[replicates["series"] == series]
        if not dots.empty:
            draw_replicates(axes, dots, axes.lines[-1].get_color())


def _default_style(series: str) -> Style:
    if series in SHARED:
        return SHARED[series]
    return NULL if series.startswith("null") else {}


def draw_replicates(axes: Axes, rows: pd.DataFrame, colour: Any) -> None:
    """Draw single replicates as small, pale dots behind the lines."""
    axes.scatter(rows["x"], rows["y"], s=5, color=colour, alpha=0.45, linewidths=0, zorder=1.5)


def layer_axis(axes: Axes) -> None:
    """Label the x axis as layers, with ticks at whole numbers."""
    axes.set_xlabel("Layer")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def context_axis(axes: Axes) -> None:
    """Label the x axis as context length, on a log scale with ticks at 10, 30, 100 and so on."""
    axes.set(xscale="log", xlabel="Context length (words)")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")


def log_y(axes: Axes) -> None:
    """Make the y axis logarithmic. Its limits follow the lines, since a band may reach zero."""
    values = np.concatenate([np.asarray(line.get_ydata(), dtype=float) for line in axes.lines])
    values = values[np.isfinite(values) & (values > 0)]
    if len(values):
        axes.set(yscale="log", ylim=(values.min() / 1.6, values.max() * 1.6))


def point_style(index: int) -> Style:
    """Return a colour and a marker for one of several series that have no natural order."""
    return {"color": PALETTE[index % len(PALETTE)], "marker": MARKERS[index % len(MARKERS)]}


def draw_points(axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
    """Draw means as unconnected points, with their intervals as bars. `style` needs a `color`."""
    style = {"marker": "o", "linestyle": "", **style}
    axes.plot(rows["x"], rows["y"], **style)
    axes.vlines(rows["x"], rows["low"], rows["high"], color=style["color"], linewidth=0.9)


def draw_scores(
    axes: Axes, table: pd.DataFrame, panel: str, styles: Mapping[str, Style] | None = None
) -> None:
    """Draw the rows of `metrics.curves.scores`: named means, each beside its replicates."""
    styles = {**SHARED, **(styles or {})}
    means = table[table["panel"] == panel]
    replicates = table[table["panel"] == panel + REPLICATES]
    for series, rows in means.groupby("series", sort=False):
        colour = styles.get(str(series), {}).get("color", BLUE)
        draw_points(axes, rows.assign(x=rows["x"] + 0.1), color=colour)
        dots = replicates[replicates["series"] == series]
        draw_replicates(axes, dots.assign(x=dots["x"] - 0.12), colour)
    names = [fill(literal(series), 9, break_long_words=False) for series in means["series"]]
    axes.set_xticks(means["x"], names, size=6.5)
    axes.set_xlim(-0.6, len(names) - 0.4)


def shared_legend(figure: Figure, grid: Sequence[Axes], columns: int = 5) -> None:
    """Add one legend below the figure, with an entry for each series in any of these axes."""
    lines_by_label = {str(line.get_label()): line for axes in grid for line in axes.lines}
    # matplotlib gives an unlabelled line a label that starts with an underscore.
    handles = [line for label, line in lines_by_label.items() if not label.startswith("_")]
    figure.legend(handles=handles, loc="outside lower center", ncols=columns)

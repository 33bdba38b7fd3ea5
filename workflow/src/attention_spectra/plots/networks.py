"""Draws a graph in the plane: its nodes, its edges or arrows, and its nodes' labels.

The input is the table of `metrics.layouts.graph_rows`. Its column `mark` says whether a row is a
`node` at (`x`, `y`), or an `edge` or `arrow` from there to (`x_end`, `y_end`).
"""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Affine2D

from attention_spectra.core.arrays import Floats
from attention_spectra.plots.labels import label_points
from attention_spectra.plots.theme import GREY, INK, SEQUENTIAL, literal

MAX_LABELS = 40  # with more nodes, none is labelled
MAX_KEYED_WORDS, KEY_COLUMNS = 16, 8
MAX_ARROWHEADS = 300  # with more arrows, all are drawn as plain lines
MAX_VECTOR_EDGES = 2000  # more edges are rasterised, to keep the PDF small
LABEL_LINE_LENGTH = 14  # characters, beyond which a label of several words is wrapped
ARROWHEAD = [(1, 0), (-1, 0.6), (-1, -0.6), (1, 0)]  # a triangle that points along the x axis


def frame(axes: Axes, points: Floats, margin: float = 0.18) -> float:
    """Set square limits around the points, and return the length of the square's side.

    Ticks are removed, since a layout's scale is arbitrary.
    """
    points = points[~np.isnan(points).any(axis=1)]
    if len(points) == 0:
        points = np.zeros((1, 2))
    low, high = points.min(axis=0), points.max(axis=0)
    side = float((high - low).max() or 1) * (1 + 2 * margin)
    left, bottom = (low + high - side) / 2
    right, top = (low + high + side) / 2
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], box_aspect=1)
    return side


def scatter(axes: Axes, rows: pd.DataFrame, **style: Any) -> None:
    """Draw a dot at each row's `x` and `y`, coloured by its `shade` from 0 to 1."""
    axes.scatter(rows["x"], rows["y"], c=rows["shade"], cmap=SEQUENTIAL, vmin=0, vmax=1, **style)


def colour_key(figure: Figure, nodes: pd.DataFrame) -> None:
    """Say below the figure which word has which colour. Of many words, a few are shown."""
    nodes, names = nodes.sort_values("shade"), "Colour: the word"
    if len(nodes) > MAX_KEYED_WORDS:
        nodes = nodes.iloc[np.linspace(0, len(nodes) - 1, KEY_COLUMNS).astype(int)]
        names = "Colour: the word, from one side of the graph to the other, such as"
    colours = colormaps[SEQUENTIAL](nodes["shade"].to_numpy())
    handles = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours]
    labels = [f" {literal(label[:LABEL_LINE_LENGTH])}" for label in nodes["label"]]
    style: dict[str, Any] = {"ncols": KEY_COLUMNS, "handletextpad": 0, "columnspacing": 0.8}
    figure.legend(handles, labels, title=names, loc="outside lower center", **style)


def draw_graph(axes: Axes, rows: pd.DataFrame, size: float = 18) -> None:
    """Draw the nodes and edges. `size` is a node's area in points², reduced on large graphs."""
    nodes = rows[rows["mark"] == "node"]
    edges = rows[rows["mark"].isin(["edge", "arrow"])]
    edge_scale = min(1, (60 / max(len(edges), 1)) ** 0.4)
    node_scale = min(1, (30 / len(nodes)) ** 0.7)

    segments = edges[["x", "y", "x_end", "y_end"]].to_numpy().reshape(-1, 2, 2)
    lines = LineCollection(list(segments), colors=GREY, linewidths=0.7 * edge_scale, zorder=2)
    lines.set_rasterized(len(edges) > MAX_VECTOR_EDGES)
    axes.add_collection(lines)
    arrows = segments[edges["mark"] == "arrow"]
    if len(arrows) <= MAX_ARROWHEADS:
        _draw_arrowheads(axes, arrows, edge_scale * size**0.5)
    scatter(axes, nodes, s=size * node_scale, edgecolors=INK, linewidths=0.3 * node_scale, zorder=3)


def _draw_arrowheads(axes: Axes, arrows: Floats, size: float) -> None:
    """Draw a head part of the way along each arrow, where no node hides it."""
    for start, end in arrows:
        if (start == end).all():
            continue
        dx, dy = end - start  # the view is square, so this angle is also the one on the page
        head = MarkerStyle(ARROWHEAD, transform=Affine2D().rotate(np.arctan2(dy, dx)))
        x, y = 0.4 * start + 0.6 * end
        axes.plot(x, y, marker=head, color=GREY, markersize=size, markeredgewidth=0, zorder=2)


def draw_labelled_graph(axes: Axes, rows: pd.DataFrame) -> None:
    """Draw the graph in a square panel, with those labels that fit and a count of the others."""
    nodes = rows[rows["mark"] == "node"].dropna(subset=["x"])
    points = nodes[["x", "y"]].to_numpy()
    if len(nodes) <= MAX_LABELS:
        margin = 0.18
        names = [fill(name, LABEL_LINE_LENGTH, break_long_words=False) for name in nodes["label"]]
    else:
        margin = 0.09
        names = []
    frame(axes, points, margin)
    draw_graph(axes, rows)
    outline = withStroke(linewidth=1.5, foreground="white")
    label_points(axes, points, [literal(name) for name in names], path_effects=[outline])

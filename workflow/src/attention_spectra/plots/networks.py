"""Draws the rows of `metrics.layouts`: a graph's nodes, edges and labels in the plane."""

from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.markers import MarkerStyle
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Affine2D, Bbox

from attention_spectra.core.arrays import Floats
from attention_spectra.plots.theme import GREY, INK, SEQUENTIAL, literal

MOST_LABELS, MOST_ARROWS = 40, 300
LINE = 14  # letters, beyond which a label of several words takes another line
_OUTLINE: list[Any] = [withStroke(linewidth=1.5, foreground="white")]
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def frame(axes: Axes, points: Floats, margin: float = 0.18) -> float:
    """Make a square view of the points, with no ticks since the scale is arbitrary; its side."""
    points = points[~np.isnan(points).any(axis=1)]
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    side = float((high - low).max() or 1) * (1 + 2 * margin)
    (left, bottom), (right, top) = (low + high - side) / 2, (low + high + side) / 2
    axes.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], box_aspect=1)
    return side


def scatter(axes: Axes, rows: pd.DataFrame, **style: object) -> None:
    axes.scatter(rows["x"], rows["y"], c=rows["shade"], cmap=SEQUENTIAL, vmin=0, vmax=1, **style)  # type: ignore[arg-type]


def _draw_heads(axes: Axes, arrows: Floats, points: float) -> None:
    """Part of the way along each, where no node hides it. The view is square, so angles hold."""
    for start, end in arrows[(arrows[:, 0] != arrows[:, 1]).any(axis=1)]:
        turn = Affine2D().rotate(np.arctan2(*(end - start)[::-1]))
        head = MarkerStyle([(1, 0), (-1, 0.6), (-1, -0.6), (1, 0)], transform=turn)
        axes.plot(*(0.4 * start + 0.6 * end), marker=head, color=GREY, ms=points, mew=0, zorder=2)


def draw_graph(axes: Axes, rows: pd.DataFrame, size: float = 18) -> None:
    nodes, edges = rows[rows["mark"] == "node"], rows[rows["mark"].isin(["edge", "arrow"])]
    segments = edges[["x", "y", "x_end", "y_end"]].to_numpy().reshape(-1, 2, 2)
    thin = min(1, (60 / max(len(edges), 1)) ** 0.4)
    lines = LineCollection(list(segments), colors=GREY, linewidths=0.7 * thin, zorder=2)
    lines.set_rasterized(len(edges) > 2000)
    axes.add_collection(lines)
    if 0 < len(arrows := segments[edges["mark"] == "arrow"]) <= MOST_ARROWS:
        _draw_heads(axes, arrows, thin * size**0.5)
    small = min(1, (30 / len(nodes)) ** 0.7)
    scatter(axes, nodes, s=size * small, edgecolors=INK, linewidths=0.3 * small, zorder=3)


class LabelPlacer(Artist):
    """Places labels as the figure is drawn, because only then are their sizes and the panel's
    known. Its `note` says how many found no room."""

    zorder = 3.5  # above the nodes, and before the labels

    def __init__(self, axes: Axes, labels: list[Annotation], points: Floats) -> None:
        super().__init__()
        self.set_in_layout(False)
        self.note = Text(0.99, 0.01, ha="right", va="bottom", size=5.5, color="#555555")
        self.note.set(figure=axes.figure, transform=axes.transAxes)
        self.panel, self.labels, self.points = axes, labels, points

    def draw(self, renderer: RendererBase) -> None:
        count = len(self.points)
        self.note.set_text("")
        if self._place(renderer) < count:
            self.note.set_text(f"{count} of {count} labels left out")  # at its widest
            self.note.set_text(f"{count - self._place(renderer)} of {count} labels left out")
        self.note.draw(renderer)

    def _place(self, renderer: RendererBase) -> int:
        """Each label takes the first free place around its node; how many found one."""
        unit = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        nodes = self.panel.transData.transform(self.points)
        taken = [Bbox([node - 2 * unit, node + 2 * unit]) for node in nodes]
        taken.append(self.note.get_window_extent(renderer))
        room = self.panel.bbox.padded(unit)
        for label, node in zip(self.labels, nodes, strict=False):
            label.set_visible(True)
            half = np.array(label.get_window_extent(renderer).size) / 2 + 0.4 * unit
            for offset in _DIRECTIONS * (half + 2.2 * unit):
                box = Bbox([node + offset - half, node + offset + half])
                if room.count_contains(box.get_points()) == 2 and not box.count_overlaps(taken):
                    label.set_position(offset / unit)
                    taken.append(box)
                    break
            else:
                label.set_visible(False)
        return sum(label.get_visible() for label in self.labels)


def draw_labelled_graph(axes: Axes, rows: pd.DataFrame) -> None:
    """Labels are whole and apart. Those with no room are left out, and the panel counts them."""
    nodes = rows[rows["mark"] == "node"].dropna(subset=["x"])
    points, labelled = nodes[["x", "y"]].to_numpy(), len(nodes) <= MOST_LABELS
    frame(axes, points, 0.18 if labelled else 0.09)
    draw_graph(axes, rows)
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": 6, "path_effects": _OUTLINE}
    style |= {"xytext": (0, 0), "textcoords": "offset points", "zorder": 4, "in_layout": False}
    labels = [
        axes.annotate(literal(fill(name, LINE, break_long_words=False)), (x, y), **style)
        for name, (x, y) in zip(nodes["label"], points, strict=True)
        if labelled
    ]
    axes.add_artist(LabelPlacer(axes, labels, points))

"""Labels the points of a scatter plot so that no label covers a point or another label."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from attention_spectra.core.arrays import Floats

LABEL_STYLE: dict[str, Any] = {
    "ha": "center",
    "va": "center",
    "size": 6,
    "zorder": 4,
    "in_layout": False,
}
# The sides of its point on which a label is tried: above, below, right, left, then the corners.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)])


def label_points(axes: Axes, points: Floats, names: Sequence[str], **style: Any) -> None:
    """Write each name beside its point, where there is room.

    A note in the panel's corner counts the points that have no room for a label, or no name.
    """
    labels = [
        axes.annotate(name, (x, y), (0, 0), textcoords="offset points", **LABEL_STYLE, **style)
        for name, (x, y) in zip(names, points, strict=False)
    ]
    axes.add_artist(LabelPlacer(axes, labels, points))


class LabelPlacer(Artist):
    """An artist that moves labels to free places, and draws a `note` of how many found none.

    It works while the figure is drawn, because only then are the labels' and panel's sizes known.
    """

    zorder = 3.5  # drawn after the points, and before the labels

    def __init__(self, axes: Axes, labels: list[Annotation], points: Floats) -> None:
        super().__init__()
        self.set_in_layout(False)
        self.note = Text(0.99, 0.01, ha="right", va="bottom", size=5.5, color="#555555")
        self.note.set(figure=axes.figure, transform=axes.transAxes)
        self.panel = axes
        self.labels = labels
        self.points = points

    def draw(self, renderer: RendererBase) -> None:
        total = len(self.points)
        self.note.set_text("")
        if self._place_labels(renderer) < total:
            # The note takes room too, so place the labels again around its widest possible text.
            self.note.set_text(f"{total} of {total} labels left out")
            left_out = total - self._place_labels(renderer)
            self.note.set_text(f"{left_out} of {total} labels left out")
        self.note.draw(renderer)

    def _place_labels(self, renderer: RendererBase) -> int:
        """Move each label to the first free side of its point or hide it; count the visible."""
        pixels_per_pt = float(renderer.points_to_pixels(1.0))  # type: ignore[arg-type]
        centres = self.panel.transData.transform(self.points)
        dot_radius = 2 * pixels_per_pt
        occupied = [Bbox([centre - dot_radius, centre + dot_radius]) for centre in centres]
        occupied.append(self.note.get_window_extent(renderer))
        panel_box = self.panel.bbox.padded(pixels_per_pt)

        for label, centre in zip(self.labels, centres, strict=False):
            label.set_visible(True)  # a hidden label has no size
            half_size = np.array(label.get_window_extent(renderer).size) / 2 + 0.4 * pixels_per_pt
            for offset in _DIRECTIONS * (half_size + 2.2 * pixels_per_pt):
                box = Bbox([centre + offset - half_size, centre + offset + half_size])
                inside_panel = panel_box.count_contains(box.get_points()) == 2  # both corners
                if inside_panel and not box.count_overlaps(occupied):
                    label.set_position(offset / pixels_per_pt)
                    occupied.append(box)
                    break
            else:
                label.set_visible(False)
        return sum(label.get_visible() for label in self.labels)

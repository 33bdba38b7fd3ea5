"""Fits a drawn figure to a width. Text keeps its size: panels move to further rows instead."""

import math
from itertools import pairwise
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

TALLEST, LOWEST = 8.5, 1.7  # inches: of a stack of panels, and of a panel in it
FLATTER = 0.75  # a row no longer has the legend's share of the height


def fit_to_width(figure: Figure, width: float) -> None:
    old_width, old_height = figure.get_size_inches()
    figure.set_figwidth(width)
    if width >= old_width:
        return
    bands: list[Any] = figure.subfigs or [figure]
    shares = [band.bbox.height / figure.bbox.height for band in bands]
    heights = [
        _rearrange(band, width / old_width, share * old_height, share * TALLEST)
        for band, share in zip(bands, shares, strict=True)
    ]
    if figure.subfigs:
        bands[0]._subplotspec.get_gridspec().set_height_ratios(heights)
    figure.set_figheight(sum(heights) + sum(_narrow_legends(band) for band in bands))
    for _ in range(2):  # wrapping one panel's text changes the room of the others
        figure.draw_without_rendering()
        for axes in figure.axes:
            _wrap_labels(axes)
            _slant_names(axes)


def _rearrange(band: Any, scale: float, height: float, tallest: float) -> float:
    """Deal the panels out to rows, in reading order; the height that they then need.

    They are stacked, unless there are too many, or they share an axis and so need little room.
    """
    places: dict[tuple[int, int], list[Axes]] = {}  # twins share a place
    for axes in band.axes:
        if spec := axes.get_subplotspec():
            places.setdefault((spec.rowspan.start, spec.colspan.start), []).append(axes)
            rows, columns = spec.get_gridspec().get_geometry()
    if len(places) < 2 or columns == 1 or scale > FLATTER:
        return height

    first, count = places[min(places)][0], len(places)
    sharing = first.get_shared_x_axes(), first.get_shared_y_axes()
    multiples = count > 3 and count in (len(shared.get_siblings(first)) for shared in sharing)
    if count * LOWEST <= tallest and not multiples:
        across, needed = 1, min(count * FLATTER * height / rows, tallest)
    else:
        across = min(columns, max(2, math.ceil(columns * scale)))
        needed = math.ceil(count / across) * FLATTER * height / rows
    grid = band.add_gridspec(math.ceil(count / across), across)
    for index, place in enumerate(sorted(places)):
        row, column = divmod(index, across)
        for axes in places[place]:
            last = index == count - 1
            axes.set_subplotspec(grid[row, column:] if last else grid[row, column])
        if column == 0:
            _label_y_axis(places[place][0])
    return needed


def _label_y_axis(axes: Axes) -> None:
    """A panel that shared its neighbour's axis now starts a row."""
    shared = axes.get_shared_y_axes().get_siblings(axes)
    axes.tick_params(labelleft=True)
    axes.set_ylabel(axes.get_ylabel() or max(own.get_ylabel() for own in shared))


def _narrow_legends(band: Any) -> float:
    """Make the legends one, with as many columns as fit; the inches of its height."""
    if not (legends := list(band.legends)):
        return 0
    handles = [handle for legend in legends for handle in legend.legend_handles]
    labels = [text.get_text() for legend in legends for text in legend.get_texts()]
    for columns in range(min(len(labels), 4), 0, -1):
        band.legends.clear()
        spacing = {"columnspacing": 1, "handletextpad": 0.5}
        legend = band.legend(handles, labels, loc="outside lower center", ncols=columns, **spacing)
        if (box := legend.get_window_extent()).width <= 0.97 * band.bbox.width:
            break
    return float(box.height / band.dpi)


def _wrap_labels(axes: Axes) -> None:
    room = axes.get_window_extent()
    for text in (axes.title, axes.xaxis.label):
        _wrap(text, 1.1 * room.width / (text.get_window_extent().width or 1))
    _wrap(label := axes.yaxis.label, 1.15 * room.height / (label.get_window_extent().height or 1))


def _slant_names(axes: Axes) -> None:
    """Those under the x axis, if they run into each other."""
    names = [name for name in axes.get_xticklabels() if name.get_text()[:1].isalpha()]
    if any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in pairwise(names)):
        flat = [name.get_text().replace("-\n", "-").replace("\n", " ") for name in names]
        places = [name.get_position()[0] for name in names]
        axes.set_xticks(places, flat, rotation=35, ha="right", rotation_mode="anchor")


def _wrap(text: Text, fitting: float) -> None:
    """`fitting` is the share of its length that has room. Lines never break inside mathematics."""
    if fitting >= 1:
        return
    letters = max(map(len, text.get_text().split("\n")))
    parts = text.get_text().split("$")
    parts[1::2] = [part.replace(" ", "\0") for part in parts[1::2]]
    whole: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    text.set_text(
        fill("$".join(parts), max(12, letters // math.ceil(1 / fitting) + 4), **whole).replace(
            "\0", " "
        )
    )

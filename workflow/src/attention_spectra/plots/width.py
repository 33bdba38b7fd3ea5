"""Resizes a drawn figure to the width that the setting `figures.width` asks for.

Text keeps its size. To make a figure narrower, its panels move to further rows, its legends get
fewer columns and its labels are wrapped.
"""

import math
from collections import defaultdict
from itertools import pairwise
from textwrap import fill
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

MAX_STACK_HEIGHT = 8.5  # inches, for panels stacked in one column
MIN_PANEL_HEIGHT = 1.7  # inches, for each panel in such a stack
ROW_HEIGHT_FACTOR = 0.75  # a new row is lower than an old one, which included room for the legend
REARRANGE_AT_SCALE = 0.75  # above this share of the old width, panels stay where they are
MAX_LEGEND_COLUMNS = 4


def fit_to_width(figure: Figure, width: float) -> None:
    """Change the figure's width to `width` inches, and rearrange it if that is narrower."""
    old_width, old_height = figure.get_size_inches()
    figure.set_figwidth(width)
    if width >= old_width:
        return

    # Each subfigure is rearranged separately. A figure without any is treated as its own.
    subfigures: list[Any] = figure.subfigs or [figure]
    heights = []
    for subfigure in subfigures:
        share = subfigure.bbox.height / figure.bbox.height
        heights.append(
            _rearrange(subfigure, width / old_width, share * old_height, share * MAX_STACK_HEIGHT)
        )
    if figure.subfigs:
        subfigures[0]._subplotspec.get_gridspec().set_height_ratios(heights)
    legend_heights = [_merge_legends(subfigure) for subfigure in subfigures]
    figure.set_figheight(sum(heights) + sum(legend_heights))

    for _ in range(2):  # wrapping one panel's text changes the room of the others
        figure.draw_without_rendering()
        for axes in figure.axes:
            _wrap_labels(axes)
            _rotate_crowded_tick_labels(axes)


def _rearrange(subfigure: Any, scale: float, height: float, max_height: float) -> float:
    """Move the panels to a grid with fewer columns, and return the height that it needs.

    `scale` is the new width over the old, and heights are in inches. The panels are stacked in one
    column, unless that would be too tall, or they all share an axis and so need little room.
    """
    axes_by_cell = defaultdict(list)  # twin axes share a cell
    for axes in subfigure.axes:
        if spec := axes.get_subplotspec():
            axes_by_cell[spec.rowspan.start, spec.colspan.start].append(axes)
            old_rows, old_columns = spec.get_gridspec().get_geometry()
    panels = [axes_by_cell[cell] for cell in sorted(axes_by_cell)]
    count = len(panels)
    if count < 2 or old_columns == 1 or scale > REARRANGE_AT_SCALE:
        return height

    small_multiples = count > 3 and _all_share_an_axis(panels[0][0], count)
    if count * MIN_PANEL_HEIGHT <= max_height and not small_multiples:
        rows, columns = count, 1
        new_height = min(rows * ROW_HEIGHT_FACTOR * height / old_rows, max_height)
    else:
        columns = min(old_columns, max(2, math.ceil(old_columns * scale)))
        rows = math.ceil(count / columns)
        new_height = rows * ROW_HEIGHT_FACTOR * height / old_rows

    grid = subfigure.add_gridspec(rows, columns)
    for index, twins in enumerate(panels):
        row, column = divmod(index, columns)
        is_last = index == count - 1  # the last panel takes the rest of its row
        for axes in twins:
            axes.set_subplotspec(grid[row, column:] if is_last else grid[row, column])
        if column == 0:
            _label_y_axis(twins[0])
    return new_height


def _all_share_an_axis(first: Axes, panel_count: int) -> bool:
    """Return whether all panels share the first one's x axis, or all share its y axis."""
    sharing_x = first.get_shared_x_axes().get_siblings(first)
    sharing_y = first.get_shared_y_axes().get_siblings(first)
    return panel_count in (len(sharing_x), len(sharing_y))


def _label_y_axis(axes: Axes) -> None:
    """Label the y axis of a panel that now starts a row, and may have relied on a neighbour's."""
    axes.tick_params(labelleft=True)
    if not axes.get_ylabel():
        siblings = axes.get_shared_y_axes().get_siblings(axes)
        axes.set_ylabel(max(sibling.get_ylabel() for sibling in siblings))


def _merge_legends(subfigure: Any) -> float:
    """Merge the legends into one with as many columns as fit, and return its height in inches."""
    legends = list(subfigure.legends)
    if not legends:
        return 0
    handles = [handle for legend in legends for handle in legend.legend_handles]
    labels = [text.get_text() for legend in legends for text in legend.get_texts()]
    style = {"loc": "outside lower center", "columnspacing": 1, "handletextpad": 0.5}
    for columns in range(min(len(labels), MAX_LEGEND_COLUMNS), 0, -1):
        subfigure.legends.clear()
        box = subfigure.legend(handles, labels, ncols=columns, **style).get_window_extent()
        if box.width <= 0.97 * subfigure.bbox.width:
            break
    return float(box.height / subfigure.dpi)


def _rotate_crowded_tick_labels(axes: Axes) -> None:
    """Rotate the names under the x axis if they overlap. Numbers are left alone."""
    labels = [label for label in axes.get_xticklabels() if label.get_text()[:1].isalpha()]
    boxes = [label.get_window_extent() for label in labels]
    if any(left.overlaps(right) for left, right in pairwise(boxes)):
        names = [label.get_text().replace("-\n", "-").replace("\n", " ") for label in labels]
        positions = [label.get_position()[0] for label in labels]
        axes.set_xticks(positions, names, rotation=35, ha="right", rotation_mode="anchor")


def _wrap_labels(axes: Axes) -> None:
    """Wrap the title and the axis labels where they are much longer than the panel."""
    panel = axes.get_window_extent()
    for text in (axes.title, axes.xaxis.label):
        _wrap(text, 1.1 * panel.width / (text.get_window_extent().width or 1))
    ylabel = axes.yaxis.label
    _wrap(ylabel, 1.15 * panel.height / (ylabel.get_window_extent().height or 1))


def _wrap(text: Text, share_that_fits: float) -> None:
    """Break a text into lines, given the share of its length that fits on one."""
    if share_that_fits >= 1:
        return
    longest_line = max(len(line) for line in text.get_text().split("\n"))
    line_count = math.ceil(1 / share_that_fits)
    line_length = max(12, longest_line // line_count + 4)

    # A line must not break inside $...$, so spaces there are hidden from `fill` as NUL characters.
    pieces = text.get_text().split("$")
    pieces[1::2] = [mathematics.replace(" ", "\0") for mathematics in pieces[1::2]]
    wrapped = fill("$".join(pieces), line_length, break_long_words=False, break_on_hyphens=False)
    text.set_text(wrapped.replace("\0", " "))

"""Labels a figure's panels a, b, c and so on, in reading order, and fixes the figure's layout."""

from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

LETTER_STYLE: dict[str, Any] = {"weight": "bold", "size": 9, "ha": "right"}


def lay_out_with_letters(figure: Figure) -> None:
    """Give each panel a letter, unless there is only one, and compute the final layout.

    The letters stand left of the titles. If any would touch a title or a label, all move up.
    """
    panels = _panels_in_reading_order(figure)
    letters = _add_letters(panels) if len(panels) > 1 else []
    figure.draw_without_rendering()
    if _touch_other_text(letters, figure):
        title_lines = 1 + max(axes.get_title().count("\n") for axes in panels)
        for letter in letters:
            letter.set_text(letter.get_text() + "\n" * title_lines)
        figure.draw_without_rendering()
    figure.set_layout_engine(None)  # so that PNG and PDF share this layout, computed only once


def panels_by_letter(figure: Figure) -> dict[str, Axes]:
    """The panels, by the letters that `lay_out_with_letters` is going to give them."""
    return {_letter(index): axes for index, axes in enumerate(_panels_in_reading_order(figure))}


def _panels_in_reading_order(figure: Figure) -> list[Axes]:
    """Return the axes that show data. Colour bars are left out, and twin axes count once."""
    axes_by_position: dict[tuple[int, float, float], Axes] = {}
    for axes in figure.axes:
        if axes.get_visible() and axes.has_data() and axes.get_label() != "<colorbar>":
            spec = axes.get_subplotspec()
            box = spec.get_position(figure) if spec else axes.get_position()
            # The box is relative to the axes' subfigure, so subfigures are sorted first.
            subfigure = [figure, *figure.subfigs].index(axes.figure)
            top, left = round(box.y1, 2), round(box.x0, 2)
            axes_by_position.setdefault((subfigure, -top, left), axes)
    return [axes_by_position[position] for position in sorted(axes_by_position)]


def _add_letters(panels: list[Axes]) -> list[Text]:
    """Put each letter in its panel's left title, and return those that stand there alone."""
    lone_letters = []
    for index, axes in enumerate(panels):
        letter = _letter(index)
        if left_title := axes.get_title("left"):
            axes.set_title(rf"$\mathbf{{{letter}}}$  {left_title}", loc="left")
        else:
            lone_letters.append(axes.set_title(f"{letter} ", loc="left", **LETTER_STYLE))
    return lone_letters


def _letter(index: int) -> str:
    """Return a to z for the first 26 panels, then aa, bb and so on."""
    repeats, position = divmod(index, len(ascii_lowercase))
    return ascii_lowercase[position] * (repeats + 1)


def _touch_other_text(letters: list[Text], figure: Figure) -> bool:
    """Return whether any of the letters overlaps a title or an axis label."""
    boxes = [
        text.get_window_extent()
        for axes in figure.axes
        for text in (axes.title, axes.xaxis.label, axes.yaxis.label)
        if text.get_text()
    ]
    return any(letter.get_window_extent().count_overlaps(boxes) for letter in letters)

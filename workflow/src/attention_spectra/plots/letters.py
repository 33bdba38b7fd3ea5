"""Lays a figure out with a letter on each panel, in reading order."""

from string import ascii_lowercase

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox


def _panels(figure: Figure) -> list[Axes]:
    """Colour bars, twins and axes that hold only a legend or a remark are no panels."""
    places: dict[tuple[int, float, float], Axes] = {}
    for axes in figure.axes:
        if axes.get_visible() and axes.has_data() and axes.get_label() != "<colorbar>":
            spec = axes.get_subplotspec()
            box = spec.get_position(figure) if spec else axes.get_position()
            band = [figure, *figure.subfigs].index(axes.figure)  # positions are within a band
            places.setdefault((band, -round(box.y1, 2), round(box.x0, 2)), axes)
    return [places[place] for place in sorted(places)]


def _letter(index: int) -> str:
    rounds, place = divmod(index, len(ascii_lowercase))
    return ascii_lowercase[place] * (rounds + 1)


def _written(axes: Axes) -> list[Bbox]:
    texts = (axes.title, axes.xaxis.label, axes.yaxis.label)
    return [text.get_window_extent() for text in texts if text.get_text()]


def lay_out_with_letters(figure: Figure) -> None:
    """Letters hang left of the titles, or stand above them if any would touch a title or label."""
    panels, letters = _panels(figure), []
    for index, axes in enumerate(panels if len(panels) > 1 else []):
        if own := axes.get_title("left"):
            axes.set_title(rf"$\mathbf{{{_letter(index)}}}$  {own}", loc="left")
        else:
            style = {"weight": "bold", "size": 9, "ha": "right"}
            letters.append(axes.set_title(f"{_letter(index)} ", loc="left", **style))  # type: ignore[arg-type]
    figure.draw_without_rendering()
    taken = [box for axes in figure.axes for box in _written(axes)]
    if any(letter.get_window_extent().count_overlaps(taken) for letter in letters):
        lines = 1 + max(axes.get_title().count("\n") for axes in panels)
        for letter in letters:
            letter.set_text(letter.get_text() + "\n" * lines)
        figure.draw_without_rendering()
    figure.set_layout_engine(None)  # every format keeps this layout, and skips its cost

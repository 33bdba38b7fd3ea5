"""Cuts a drawn figure down for a paper: to one of its panels, or to what is under its headings."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.core.errors import InputError
from attention_spectra.plots.letters import panels_by_letter
from attention_spectra.plots.theme import COLUMN

HEIGHT_PER_WIDTH = 0.78
MAX_LEGEND_COLUMNS = 2


def remove_headings(figure: Figure) -> None:
    """Remove the text above the figure and above each row. A lone panel loses its title too."""
    for part in (figure, *figure.subfigs):
        if part.get_suptitle():
            part.suptitle("").set_in_layout(False)
    if len(panels := panels_by_letter(figure)) == 1:
        for place in ("left", "center", "right"):
            panels["a"].set_title("", loc=place)


def keep_panel(figure: Figure, letter: str, width: float | None) -> None:
    """Remove all panels but one, which gets its own labels and legend, and `width` inches."""
    panels = panels_by_letter(figure)
    if letter not in panels:
        raise InputError(f"the figure has no panel {letter!r}: give one of {', '.join(panels)}")
    panel = panels[letter]
    home: Any = panel.figure  # the figure itself, or its row
    twins = [axes for axes in home.axes if axes.get_subplotspec() == panel.get_subplotspec()]
    colour_bars = list(panel._colorbars)  # type: ignore[attr-defined]
    _borrow_axis_labels(panel, [axes for axes in panels.values() if axes.figure is home])
    handles, labels = _legend_entries(panel, twins, [*home.legends, *figure.legends])

    for axes in figure.axes:
        if axes not in (*twins, *colour_bars):
            axes.figure.delaxes(axes)
    for part in (figure, *figure.subfigs):
        part.legends.clear()
    if home is not figure:
        figure.subfigs[:] = [home]
        home._subplotspec = figure.add_gridspec()[0]
    cell = home.add_gridspec()[0]
    for axes in twins:
        axes.set_subplotspec(cell)
    for bar in colour_bars:
        bar._colorbar_info["parents"] = [panel]

    width = width or COLUMN
    legend_height = 0.0
    if handles:
        legend = home.legend(handles, labels, loc="outside lower center", ncols=MAX_LEGEND_COLUMNS)
        if legend.get_window_extent().width > width * figure.dpi:
            legend.remove()
            legend = home.legend(handles, labels, loc="outside lower center")
        legend_height = legend.get_window_extent().height / figure.dpi
    figure.set_size_inches(width, HEIGHT_PER_WIDTH * width + legend_height)


def _borrow_axis_labels(panel: Axes, others: list[Axes]) -> None:
    """A panel may rely on the labels of one that has the same range."""
    if not panel.get_xlabel():
        alike = [axes.get_xlabel() for axes in others if axes.get_xlim() == panel.get_xlim()]
        panel.set_xlabel(next(filter(None, alike), ""))
    if not panel.get_ylabel():
        earlier = others[: others.index(panel)][::-1]
        alike = [axes.get_ylabel() for axes in earlier if axes.get_ylim() == panel.get_ylim()]
        panel.set_ylabel(next(filter(None, alike), ""))
    panel.tick_params(labelbottom=True, labelleft=True)


def _legend_entries(
    panel: Axes, twins: list[Axes], shared_legends: list[Any]
) -> tuple[list[Any], list[str]]:
    """What the panel showed in a legend that it shared with others: the handles and the labels."""
    if any(axes.get_legend() for axes in twins):
        return [], []
    shared = {
        text.get_text(): handle
        for legend in shared_legends
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
    }
    entries: dict[str, Any] = {}
    for axes in twins:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if not entries:  # its lines are unlabelled, so tell them by their colours
        colours = {str(line.get_color()) for line in panel.lines}
        for label, handle in shared.items():
            if hasattr(handle, "get_color") and str(handle.get_color()) in colours:
                entries[label] = handle
    return list(entries.values()), list(entries)

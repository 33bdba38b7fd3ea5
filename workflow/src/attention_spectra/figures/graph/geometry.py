"""Figure 2 of arXiv 2507.13540: the graph's modes beside the model's principal components."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.figures.lines import context_axis, draw_lines, layer_axis
from attention_spectra.figures.networks import draw_labelled_graph
from attention_spectra.figures.theme import panels

THEORY = {
    "adjacency": ("Eigenvectors of $A$", "$e_{}$"),
    "operator": ("Eigenvectors of $M$, as in the paper", "$f_{}$"),
    "theory": ("What the theorem predicts", "$D^{{-1/2}} f_{}$"),
}
MEASURED = ("model", "shuffled walk", "previous-token control")


def _name_axes(axes: Axes, components: int, first: str, second: str) -> None:
    if components > 2:
        axes.set(
            xlabel=f"Axis 1 of a view of {components}", ylabel=f"Axis 2 of a view of {components}"
        )
    else:
        axes.set(xlabel=f"{first} (rotated)", ylabel=f"{second} (rotated)")


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(3, 3, height=7.0, height_ratios=[1, 1, 0.8])
    for axes, panel in zip(grid, [*THEORY, *MEASURED], strict=False):
        rows = table[table["panel"] == panel]
        if rows.empty:
            axes.set_axis_off()
            axes.text(0.5, 0.5, f"No {panel}\nfor imported states", ha="center", va="center")
            continue
        draw_labelled_graph(axes, rows)
        about = rows.iloc[0]
        if panel in THEORY:
            title, symbol = THEORY[panel]
            _name_axes(axes, int(about["components"]), symbol.format(2), symbol.format(3))
        else:
            layer = "" if "control" in panel else f", layer {about['layer']:.0f}"
            title = f"{panel.capitalize()}{layer}: {about['alignment']:.2f}"
            _name_axes(axes, int(about["components"]), "PC 1", "PC 2")
        axes.set_title(title)
    by_layer, by_context, key = grid[6:]
    draw_lines(by_layer, table, "by layer")
    draw_lines(by_context, table, "by context", marker="o")
    layer_axis(by_layer)
    context_axis(by_context)
    by_layer.set(ylabel="Alignment", ylim=(0, 1.02), title="Last window")
    by_context.set(ylabel="Alignment", ylim=(0, 1.02), title="Scored layer")
    key.set_axis_off()
    key.legend(*by_layer.get_legend_handles_labels(), loc="center left", fontsize=7)
    return figure

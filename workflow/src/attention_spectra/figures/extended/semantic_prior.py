"""The weekdays' usual and new order in the principal components."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, layer_axis, shared_legend
from attention_spectra.figures.networks import draw_labelled_graph
from attention_spectra.figures.theme import BLUE, ORANGE, RED, panels

STYLES: dict[str, Style] = {
    "usual order": {"color": RED, "linestyle": "-."},
    "new order": {"color": BLUE},
    "new order, shuffled walk": {"color": ORANGE, "linestyle": "--"},
}


def draw(table: pd.DataFrame) -> Figure:
    figure, (first, second, by_component, by_layer) = panels(
        2, 2, height=5.0, height_ratios=[1.2, 1]
    )
    for axes, panel, lowest in ((first, "PCs 1–2", 1), (second, "PCs 3–4", 3)):
        rows = table[table["panel"] == panel]
        draw_labelled_graph(axes, rows[(rows["mark"] == "node") & (rows["series"] == "new order")])
        for order, edges in rows[rows["mark"] == "edge"].groupby("series"):
            ends = edges[["x", "x_end"]].T, edges[["y", "y_end"]].T
            axes.plot(*ends, linewidth=0.8, **STYLES[str(order)])
        axes.set(
            title=f"{panel}, layer {rows['layer'].max():.0f}",
            xlabel=f"PC {lowest} (rotated)",
            ylabel=f"PC {lowest + 1} (rotated)",
        )
    draw_lines(by_component, table, "by component", STYLES, marker="o")
    by_component.set(
        xlabel="Principal component", ylabel="Share in the order's plane", ylim=(0, 1.03)
    )
    draw_lines(by_layer, table, "by layer", STYLES)
    layer_axis(by_layer)
    by_layer.set(ylabel="Share of the variance", ylim=(0, 1.03))
    shared_legend(figure, [by_layer])
    return figure

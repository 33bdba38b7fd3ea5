"""Two-piece fits of accuracy, their breaks by graph size, and what they gain over one piece."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import (
    Style,
    context_axis,
    draw_lines,
    draw_points,
    series_names,
    shared_legend,
)
from attention_spectra.figures.theme import BLUE, NULL, THEORY, panels, shades


def draw(table: pd.DataFrame) -> Figure:
    figure, (accuracy, breaks, gain) = panels(1, 3, height=2.6, width_ratios=[1.4, 1, 1])
    graphs = series_names(table, "accuracy")
    colours = dict(zip(graphs, shades(len(graphs)), strict=True))
    points: dict[str, Style] = {
        graph: {"color": colour, "marker": "o", "markersize": 2.2, "linestyle": ""}
        for graph, colour in colours.items()
    }
    draw_lines(accuracy, table, "accuracy", points)
    for graph, rows in table[table["panel"] == "fit"].groupby("series"):
        accuracy.plot(rows["x"], rows["y"], color=colours[str(graph)], linewidth=0.9)
    context_axis(accuracy)
    accuracy.set(ylabel="Probability on neighbours", title="Two-piece fits")
    accuracy.legend(loc="upper left")

    law = table[table["panel"] == "power law"]
    draw_points(breaks, table[table["panel"] == "break"], color=BLUE)
    label = f"power law, exponent {law['exponent'].mean():.2f}".replace("-", "−")
    breaks.plot(law["x"], law["y"], label=label, **THEORY)
    breaks.set(yscale="log", ylabel="Break (words of context)", title="Position of the break")

    draw_points(gain, table[table["panel"] == "gain"], color=BLUE)
    gain.axhline(0, label="null, one piece", **NULL)
    gain.set(ylabel="Held-out error removed (share)", title="Two pieces against one")
    for axes in (breaks, gain):
        axes.set(xscale="log", xlabel="Nodes")
        axes.set_xticks(law["x"], [f"{nodes:.0f}" for nodes in law["x"]])
        axes.set_xticks([], minor=True)
    shared_legend(figure, [breaks, gain])
    return figure

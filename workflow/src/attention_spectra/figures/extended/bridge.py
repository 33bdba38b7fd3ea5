"""The graph in the components that one attention head finds in a language model's states."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import draw_lines, draw_points
from attention_spectra.figures.networks import draw_labelled_graph
from attention_spectra.figures.theme import BLUE, panels

TITLES = {"attention head": "Attention head on tokens", "word means": "PCA of the word means"}


def draw(table: pd.DataFrame) -> Figure:
    figure, (*drawings, scores) = panels(1, 3, height=2.6)
    for axes, (panel, title) in zip(drawings, TITLES.items(), strict=True):
        rows = table[table["panel"] == panel]
        draw_labelled_graph(axes, rows)
        axes.set(
            title=f"{title}: {rows['alignment'].max():.2f}",
            xlabel="Component 1 (rotated)",
            ylabel="Component 2 (rotated)",
        )
    methods = table[table["panel"] == "scores"]
    draw_points(scores, methods, color=BLUE)
    draw_lines(scores, table, "null")
    names = [name.replace(" ", "\n") for name in methods["series"]]
    scores.set_xticks(methods["x"], names, size=6.5)
    scores.set(ylabel="Alignment", ylim=(0, 1.02), title="All placements")
    scores.legend(loc="lower left", handlelength=1.4, borderaxespad=0.2)
    return figure

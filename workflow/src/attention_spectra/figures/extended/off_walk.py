"""Alignment by layer, on the walk and on words appended in random order."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import draw_lines, layer_axis, shared_legend
from attention_spectra.figures.theme import panels


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.7, sharey=True)
    for axes, panel in zip(grid, table["panel"].unique(), strict=True):
        draw_lines(axes, table, panel)
        layer_axis(axes)
        axes.set(title=panel.capitalize(), ylim=(0, 1.02))
    grid[0].set_ylabel("Alignment")
    shared_legend(figure, grid)
    return figure

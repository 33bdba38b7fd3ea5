"""Energy, accuracy and alignment against context length, a column for each graph."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, context_axis, draw_lines, shared_legend
from attention_spectra.figures.theme import INK, PURPLE, literal, panels

ROWS = {
    "energy": "Energy, relative to chance",
    "accuracy": "Probability on neighbours",
    "alignment": "Alignment",
}
STYLES: dict[str, Style] = {
    "model": {"marker": "o", "markersize": 2.5},
    "seen once": {"color": INK, "linestyle": "--", "linewidth": 0.8},
    "seen twice": {"color": PURPLE, "linestyle": "--", "linewidth": 0.8},
}


def draw(table: pd.DataFrame) -> Figure:
    graphs = table["graph"].nunique()
    figure, grid = panels(len(ROWS), graphs, height=5.6, sharex=True, sharey="row")
    for column, (graph, rows) in enumerate(table.groupby("graph", sort=False)):
        for axes, panel in zip(grid[column::graphs], ROWS, strict=True):
            draw_lines(axes, rows, panel, STYLES)
            axes.set_ylim(0, 1.25 if panel == "energy" else 1.03)
            if column == 0:
                axes.set_ylabel(ROWS[panel])
        grid[column].set_title(literal(str(graph)))
        context_axis(grid[column - graphs])
    shared_legend(figure, grid, columns=3 if graphs > 1 else 2)
    return figure

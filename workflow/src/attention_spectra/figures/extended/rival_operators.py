"""Each operator's misfit: on two producers whose operator is known, and on the language model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import draw_points, point_style, shared_legend
from attention_spectra.figures.theme import NULL, literal, panels

TITLES = {
    "synthetic model": "Synthetic model (made by M)",
    "previous-token control": "Previous-token control (walk)",
    "model": "Language model",
}


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.8)
    graphs, operators = table["graph"].unique(), table["x"].unique()
    for axes, (panel, title) in zip(grid, TITLES.items(), strict=True):
        axes.axhline(0, **NULL)
        for index, graph in enumerate(graphs):
            rows = table[(table["panel"] == panel) & (table["graph"] == graph)]
            places = np.arange(len(rows)) + 0.6 * ((index + 0.5) / len(graphs) - 0.5)
            draw_points(axes, rows.assign(x=places), label=literal(graph), **point_style(index))
        axes.set_xticks(range(len(operators)), operators, rotation=20)
        axes.set(title=title, xlabel="Operator")
    grid[0].set_ylabel("Misfit minus the mean of the four\n(lower fits better)")
    shared_legend(figure, grid[:1])
    return figure

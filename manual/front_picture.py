"""`python -m manual.front_picture [RESULTS]`: draws the README's picture from a run's tables."""

import sys

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra import load_run
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import panels
from manual import PROJECT

PICTURE = PROJECT / "docs" / "figures" / "stored_graph.png"
TITLES = {
    "graph": "The graph",
    "model, own-word": "The model's states",
    "control, own-word": "An echo's states",
}


def draw(geometry: pd.DataFrame) -> Figure:
    """Draw three of the panels that the table of the finding `geometry` holds."""
    figure, grid = panels(1, 3, height=2.6)
    for axes, (panel, title) in zip(grid, TITLES.items(), strict=True):
        rows = geometry[geometry["panel"] == panel]
        draw_labelled_graph(axes, rows)
        if panel != "graph":
            title += f": alignment {rows['alignment'].max():.2f}"
        axes.set_title(title)
    return figure


if __name__ == "__main__":
    draw(load_run(*sys.argv[1:]).table("geometry")).savefig(PICTURE, dpi=200)

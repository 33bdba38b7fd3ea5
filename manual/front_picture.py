"""`python -m manual.front_picture [RESULTS]`: draws the README's picture from a run's tables."""

import sys

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra import load_run
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import panels
from manual import PROJECT

PICTURE = PROJECT / "docs" / "figures" / "geometry.png"
TITLES = {
    "graph": "The graph",
    "model": "After a walk on it",
    "shuffled walk": "After the same words, shuffled",
}


def draw(geometry: pd.DataFrame) -> Figure:
    """Draw three of the panels that the table of the finding `geometry` holds."""
    figure, grid = panels(1, 3, height=2.5)
    for axes, (panel, title) in zip(grid, TITLES.items(), strict=True):
        rows = geometry[geometry["panel"] == panel]
        draw_labelled_graph(axes, rows)
        axes.set_axis_off()
        axes.set_title(title)
    return figure


if __name__ == "__main__":
    draw(load_run(*sys.argv[1:]).table("geometry")).savefig(PICTURE, dpi=200, bbox_inches="tight")

"""How close each head gets to the SVD of a user's table."""

import math

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.cosine_axes import cosine_axis, cosine_band, nines
from attention_spectra.figures.theme import BLUE, GREEN, NULL, ORANGE, panels

COLUMNS = 3
STYLES = ({"color": GREEN, "linestyle": "--"}, {"color": BLUE}, {"color": ORANGE})


def draw(table: pd.DataFrame) -> Figure:
    components = table.groupby("component")
    count = len(components)
    rows = math.ceil(count / COLUMNS)
    figure, grid = panels(rows, min(count, COLUMNS), height=0.6 + 2 * rows, sharey=True)
    for axes, (component, curves) in zip(grid, components, strict=False):
        for (head, curve), style in zip(curves.groupby("head", sort=False), STYLES, strict=True):
            cosine_band(axes, curve, "step", str(head), marker="o", markevery=[-1], **style)
        axes.axhline(nines(curves["untrained"].iloc[0]), label="before training", **NULL)
        cosine_axis(axes, "")
        axes.set(title=f"Component {component}", xscale="log", xlabel="Step")
    for axes in grid[::COLUMNS]:
        axes.set_ylabel("Abs. cosine of $\\Sigma\\mu$ with the SVD")
    for axes in grid[count:]:
        axes.set_visible(False)
    columns = 2 if count == 1 else 4
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    return figure

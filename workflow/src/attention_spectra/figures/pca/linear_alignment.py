"""A linear head turns towards the first principal component, at any length of prompt."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.cosine_axes import cosine_band, training_axes
from attention_spectra.figures.theme import panels, shades

TITLES = {"GD": "GD on the closed form", "SGD": "SGD on sampled prompts"}


def draw(table: pd.DataFrame) -> Figure:
    figure, both = panels(1, 2, sharey=True)
    for axes, (method, title) in zip(both, TITLES.items(), strict=True):
        cases = table[table["method"] == method].groupby("case", sort=False)
        for (case, rows), colour in zip(cases, shades(len(cases)), strict=True):
            cosine_band(axes, rows, "step", str(case), color=colour)
        training_axes(axes, table, "u_1")
        axes.set_title(title)
        axes.legend(loc="upper left")
        axes.label_outer()
    return figure

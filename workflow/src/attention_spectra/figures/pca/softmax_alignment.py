"""A softmax head turns towards the first principal component."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.cosine_axes import cosine_band, training_axes
from attention_spectra.figures.theme import BLUE, GREEN, ORANGE, panels


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(1, 2, sharey=True)
    infinite, finite = table[table["case"] == "L = ∞"], table[table["case"] != "L = ∞"]
    cosine_band(left, infinite, "step", "GD on the closed form", color=BLUE)
    sampled, exact = (finite[finite["method"] == method] for method in ("SGD", "GD"))
    cosine_band(right, sampled, "step", "SGD on sampled prompts", color=ORANGE)
    cosine_band(right, exact, "step", "GD on the exact risk", color=GREEN, linestyle="--")
    titles = "Infinite prompt", f"Finite prompt, {finite['case'].iloc[0]}"
    for axes, title in zip((left, right), titles, strict=True):
        training_axes(axes, table, "u_1")
        axes.set_title(title)
        axes.legend(loc="upper left")
        axes.label_outer()
    return figure

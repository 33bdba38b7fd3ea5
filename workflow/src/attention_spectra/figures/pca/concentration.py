"""The finite prompt's gaps to the infinite one, against its length."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.slopes import slope_text
from attention_spectra.figures.theme import BLUE, GREEN, ORANGE, band, panels

PANELS = (
    ("output", 1.0, "Output at the optimum, κ = 1", "Relative mean squared gap"),
    ("output", 0.25, "Output at κ = 0.25", "Relative mean squared gap"),
    ("risk", 1.0, "Risk at the optimum", r"Squared gap ($\sigma_1 = \lambda = 1$)"),
)
ORDERS = {"value": (BLUE, "o"), "gradient": (ORANGE, "s"), "Hessian": (GREEN, "^")}


def draw(table: pd.DataFrame) -> Figure:
    figure, three = panels(1, 3, height=2.8)
    three[1].sharey(three[0])
    for axes, (of, kappa, title, unit) in zip(three, PANELS, strict=True):
        curves = table[(table["of"] == of) & (table["kappa"] == kappa)]
        for order, (colour, marker) in ORDERS.items():
            rows = curves[curves["order"] == order]
            label = f"{order}, {slope_text(rows)}" if of == "output" else order
            band(axes, rows, "length", "gap", label=label, color=colour, marker=marker)
        axes.set(title=title, xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=unit)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25))
    return figure

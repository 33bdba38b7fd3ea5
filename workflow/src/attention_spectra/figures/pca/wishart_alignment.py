"""Trained across random covariances, a head finds their shared spike, if they have one."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.cosine_axes import cosine_band, training_axes
from attention_spectra.figures.theme import BLUE, GREEN, ORANGE, PURPLE, panels

STYLES = (
    {"color": BLUE},
    {"color": GREEN, "linestyle": "--"},
    {"color": ORANGE},
    {"color": PURPLE},
)


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.6)
    curves = table.groupby(["method", "case"], sort=False)
    for ((method, case), rows), style in zip(curves, STYLES, strict=True):
        note = " (no spike)" if case == "θ = 0" else ""
        cosine_band(axes, rows, "step", f"{method}, {case}{note}", **style)
    training_axes(axes, table, "v")
    axes.legend(loc="upper left")
    return figure

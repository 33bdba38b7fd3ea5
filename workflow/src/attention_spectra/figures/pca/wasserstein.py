"""The distance from a finite prompt's encodings to their limit law."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.slopes import slope_text
from attention_spectra.figures.theme import BLUE, NULL, RED, THEORY, band, panels


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.8)
    lengths = table["length"]
    band(axes, table, "length", "distance", label="measured", color=BLUE, marker="o")
    if table["fit"].notna().any():
        axes.plot(lengths, table["fit"], label=f"fit, {slope_text(table)}", color=RED, lw=0.9)
    axes.plot(lengths, table["bound"], label="the bound's slope, −1/145", **THEORY)
    axes.plot(lengths, table["floor"], label="sampling floor", **NULL)
    axes.set(xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=r"$W_2^2\ /\ \sigma_1$")
    figure.legend(loc="outside lower center", ncols=2)
    return figure

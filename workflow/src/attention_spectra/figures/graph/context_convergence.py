"""Theorem 1 of arXiv 2507.13540: tokens approach their word's latent."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, log_y, series_names
from attention_spectra.figures.theme import THEORY, panels, shades


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.6)
    *layers, guide = series_names(table, "distance")
    colours = zip(layers, shades(len(layers)), strict=True)
    styles: dict[str, Style] = {guide: THEORY, **{name: {"color": c} for name, c in colours}}
    draw_lines(axes, table, "distance", styles)
    log_y(axes)
    axes.set(xscale="log", xlabel="Position $k$", ylabel="RMS distance to the latent")
    axes.legend(loc="lower left")
    return figure

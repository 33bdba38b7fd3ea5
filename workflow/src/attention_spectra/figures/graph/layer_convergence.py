"""Theorem 2 of arXiv 2507.13540: high frequencies die out, down to a floor of sampling noise."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, layer_axis, log_y, series_names
from attention_spectra.figures.theme import GREY, NULL, RED, THEORY, panels, shades


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.8)
    *lengths, latent, bound = series_names(table, "ratio")
    colours = dict(zip(lengths, shades(len(lengths)), strict=True))
    styles: dict[str, Style] = {name: {"color": colour} for name, colour in colours.items()}
    draw_lines(axes, table, "ratio", {**styles, latent: {"color": RED}, bound: THEORY})
    for name, rows in table[table["panel"] == "floor"].groupby("series"):
        axes.plot(rows["x"], rows["y"], color=colours[str(name)], linestyle=":", linewidth=0.8)
    axes.plot([], [], label="floor for each $n$", **NULL)
    if not (table["y"] > 0).any():
        note = "This graph has no high modes"
        axes.text(0.5, 0.75, note, transform=axes.transAxes, ha="center", color=GREY)
    log_y(axes)
    layer_axis(axes)
    axes.set_ylabel("High/low frequency ratio")
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1.2)
    return figure

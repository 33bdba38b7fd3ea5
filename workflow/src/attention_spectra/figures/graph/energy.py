"""Figure 3 of arXiv 2507.13540: the energy in each of the graph's modes, by layer."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, layer_axis, log_y, series_names
from attention_spectra.figures.theme import THEORY, panels, shades


def draw(table: pd.DataFrame) -> Figure:
    figure, (raw, centred, share) = panels(1, 3, height=2.7)
    *components, mean = series_names(table, "raw")
    colours = zip(components, shades(len(components)), strict=True)
    styles: dict[str, Style] = {mean: THEORY, **{name: {"color": c} for name, c in colours}}
    for axes, panel, title in (
        (raw, "raw", "Raw, as in the paper"),
        (centred, "centred", "Centred"),
    ):
        draw_lines(axes, table, panel, styles)
        log_y(axes)
        axes.set(title=title, ylabel="Energy per component")
    draw_lines(share, table, "low share")
    share.set(title="Low modes", ylabel="Share of power", ylim=(0, 1.02))
    for axes in (raw, centred, share):
        layer_axis(axes)
    figure.legend(*raw.get_legend_handles_labels(), loc="outside lower left", ncols=3)
    figure.legend(*share.get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure

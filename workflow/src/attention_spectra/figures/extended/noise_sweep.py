"""Alignment and accuracy against the share of steps that jump at random."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from attention_spectra.figures.lines import draw_lines
from attention_spectra.figures.theme import panels


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.8)
    labels = {"alignment": "Alignment", "accuracy": "Probability on neighbours"}
    for axes, (panel, label) in zip(grid, labels.items(), strict=True):
        draw_lines(axes, table, panel, marker="o")
        axes.set(xlabel="Noise ε", ylabel=label, ylim=(0, 1.03))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure

"""Alignment, accuracy and denoising against the number of parameters."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator

from attention_spectra.figures.lines import draw_points, point_style, shared_legend
from attention_spectra.figures.theme import NULL, literal, panels

LABELS = {
    "alignment": "Alignment",
    "accuracy": "Probability on neighbours",
    "excess_errors": "Model errors minus input errors",
}


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.6)
    millions = table.assign(x=table["x"] / 1e6)
    smallest, largest = millions["x"].min(), millions["x"].max()
    steps = (1, 1.5, 2, 3, 5, 7) if largest < 5 * smallest else (1, 3)
    for axes, (panel, label) in zip(grid, LABELS.items(), strict=True):
        rows = millions[millions["panel"] == panel]
        models = rows[rows["context"].notna()]
        for index, (model, own) in enumerate(models.groupby("series", sort=False)):
            draw_points(axes, own, label=literal(str(model)), **point_style(index))
        axes.axhline(rows.loc[rows["context"].isna(), "y"].mean(), label="null", **NULL)
        axes.set(
            xscale="log",
            xlim=(smallest / 1.4, largest * 1.4),
            title=f"After {table['context'].max():.0f} words",
        )
        axes.set(xlabel="Parameters (millions)", ylabel=label)
        axes.xaxis.set(
            major_locator=LogLocator(subs=steps),
            major_formatter="{x:g}",
            minor_locator=NullLocator(),
        )
    for axes in grid[:2]:
        axes.set_ylim(0, 1.02)
    shared_legend(figure, grid[:1])
    return figure

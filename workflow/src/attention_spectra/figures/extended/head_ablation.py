"""Accuracy and alignment as more heads of one kind are switched off."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, draw_points, shared_legend
from attention_spectra.figures.theme import BLUE, GREEN, INK, RED, panels

STYLES: dict[str, Style] = {
    "induction heads": {"color": BLUE, "marker": "o"},
    "previous-token heads": {"color": GREEN, "marker": "s"},
    "top B-type heads": {"color": RED, "marker": "^"},
    "random heads": {"color": INK, "marker": "x", "linestyle": "--"},
}


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.7)
    labels = {"accuracy": "Probability on neighbours", "alignment": "Alignment"}
    for axes, (panel, label) in zip(grid, labels.items(), strict=True):
        rows = table[table["panel"] == panel]
        for index, (name, style) in enumerate(STYLES.items()):
            own = rows[rows["series"] == name]
            aside = (index - 1.5) * table["x"].max() / 90  # so that the bars do not overlap
            draw_points(
                axes, own.assign(x=own["x"] + aside), label=name, **{"linestyle": "-", **style}
            )
        draw_lines(axes, rows[~rows["series"].isin(STYLES)], panel)
        axes.set(xlabel="Heads switched off", ylabel=label, xticks=table["x"].unique())
    grid[0].set_ylim(bottom=0)
    grid[1].set_ylim(0, 1.02)
    shared_legend(figure, grid)
    return figure

"""Measured and predicted gain, by block and graph frequency."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import Style, draw_lines, layer_axis, shared_legend
from attention_spectra.figures.theme import NULL, THEORY, panels

TITLES = {"model": "Measured", "predicted": "Predicted from attention shares"}


def draw(table: pd.DataFrame) -> Figure:
    figure, (*maps, by_frequency, by_layer) = panels(2, 2, height=4.9)
    cells = table[table["panel"] == "map"]
    reach = cells["gain"].abs().max()
    for axes, (series, title) in zip(maps, TITLES.items(), strict=True):
        gains = cells[cells["series"] == series].pivot(
            index="eigenvalue", columns="layer", values="gain"
        )
        rows = np.arange(len(gains))
        image = axes.pcolormesh(gains.columns, rows, gains, cmap="PuOr_r", vmin=-reach, vmax=reach)
        shown = rows[:: -max(1, len(rows) // 6)]
        axes.set_yticks(shown, [f"{gains.index[row] + 0:.2f}".replace("-", "−") for row in shown])
        axes.set(title=title, ylabel="Eigenvalue λ (evenly spaced)")
        layer_axis(axes)
    figure.colorbar(image, ax=maps, label="Relative log gain", pad=0.02)
    styles: dict[str, Style] = {"predicted": THEORY}
    draw_lines(by_frequency, table, "by frequency", styles, marker="o", markersize=2.5)
    draw_lines(by_layer, table, "by layer", styles)
    by_frequency.set(
        xlabel="Eigenvalue λ (smooth modes on the right)", ylabel="Relative log gain per block"
    )
    by_frequency.locator_params(axis="x", nbins=5)
    layer_axis(by_layer)
    by_layer.set_ylabel("Tilt: slope of log gain in λ")
    for axes in (by_frequency, by_layer):
        axes.axhline(0, label="null, no filter", **NULL)
    shared_legend(figure, [by_layer])
    return figure

"""Figure 5 of arXiv 2507.13540: where the heads attend."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.figures.lines import Style, draw_lines, layer_axis
from attention_spectra.figures.theme import BLUE, INK, ORANGE, SEQUENTIAL, SKY, panels

TYPES = {"A": ("same word", BLUE), "B": ("neighbours", ORANGE), "T": ("first token", SKY)}


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_head, by_layer, key, *maps) = panels(2, 3, height=4.6)
    heads = table[table["panel"] == "by head"]
    bottom = np.zeros(heads["x"].nunique())
    for name, (meaning, colour) in TYPES.items():
        rows = heads[heads["series"] == name]
        by_head.bar(
            rows["x"], rows["y"], bottom=bottom, color=colour, lw=0, label=f"{name}: {meaning}"
        )
        bottom = bottom + rows["y"].to_numpy()
    total, null = (heads[heads["series"] == name] for name in ("A + B + T", "null, A + B + T"))
    by_head.vlines(total["x"], total["low"], total["high"], color=INK, linewidth=0.8)
    by_head.plot(null["x"], null["y"], "_", color=INK, mew=1, label="null, by head")
    by_head.set(xlabel="Head index", title="Mean over layers")
    by_head.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    styles: dict[str, Style] = {name: {"color": colour} for name, (_, colour) in TYPES.items()}
    draw_lines(by_layer, table, "by layer", {**styles, "A + B + T": {"color": INK}})
    layer_axis(by_layer)
    by_layer.set_title("Mean over heads")
    for axes in (by_head, by_layer):
        axes.set(ylabel="Share of attention", ylim=(0, 1))
    key.set_axis_off()
    handles = [*by_head.containers, *by_head.lines, *by_layer.lines[-2:]]
    key.legend(handles=handles, loc="center left", fontsize=7)

    for axes, (name, (meaning, _)) in zip(maps, TYPES.items(), strict=True):
        rows = table[(table["panel"] == "map") & (table["series"] == name)]
        cells = rows.pivot(index="layer", columns="head", values="share")
        image = axes.pcolormesh(cells.columns, cells.index, cells, cmap=SEQUENTIAL, vmin=0, vmax=1)
        axes.set(xlabel="Head index", ylabel="Layer", title=f"{name}: {meaning}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True))
    figure.colorbar(image, ax=maps, label="Share of attention", pad=0.02)
    return figure

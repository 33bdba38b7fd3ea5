"""Encodings collapse onto the first principal axis, and are Gaussian along it."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.theme import BLUE, GREY, SKY, THEORY, panels


def draw(table: pd.DataFrame) -> Figure:
    lengths = table.groupby("length")
    count = len(lengths)
    figure, grid = panels(2, count, height=3.9, sharex=True, sharey="row", height_ratios=[2, 1])
    for top, bottom, (length, rows) in zip(grid[:count], grid[count:], lengths, strict=True):
        tokens, outputs, density, limit = (
            rows[rows["part"] == part] for part in ("token", "encoding", "density", "limit")
        )
        top.scatter(tokens["x"], tokens["y"], s=4, color=GREY, alpha=0.5, lw=0, label="tokens")
        top.scatter(outputs["x"], outputs["y"], s=4, color=BLUE, lw=0, label="encodings")
        top.axhline(0, **THEORY)
        top.set_title(f"L = {length}")
        width = density["x"].diff().mean()
        bottom.bar(density["x"], density["y"], width, color=SKY, lw=0.3, label="encodings' density")
        bottom.plot(limit["x"], limit["y"], label="infinite prompt's law", **THEORY)
        bottom.set_xlabel(r"Coordinate on $u_1$, over $\sqrt{\sigma_1}$")
    grid[0].set_ylabel(r"Coordinate on $u_2$, over $\sqrt{\sigma_1}$")
    grid[count].set_ylabel("Density")
    handles = [h for axes in grid[::count] for h in axes.get_legend_handles_labels()[0]]
    figure.legend(handles=handles, loc="outside lower center", ncols=4, markerscale=2)
    return figure

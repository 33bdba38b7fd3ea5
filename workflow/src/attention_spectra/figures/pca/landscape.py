"""The risk on the plane of the first two principal axes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.figures.theme import INK, ORANGE, RED, SEQUENTIAL, panels

KINDS: dict[str, dict[str, Any]] = {
    "minimum": {"marker": "*", "s": 90, "color": ORANGE},
    "saddle": {"marker": "X", "s": 40, "color": RED},
    "maximum": {"marker": "^", "s": 36, "color": "white"},
    "degenerate": {"marker": "s", "s": 24, "color": "white"},
}


def draw(table: pd.DataFrame) -> Figure:
    figure, both = panels(1, 2, height=3.5, sharex=True, sharey=True)
    # The corners are far higher than any critical point, and would use up the colours.
    levels = MaxNLocator(14).tick_values(table["risk"].min(), 1.05)
    for axes, (case, rows) in zip(both, table.groupby("case", sort=False), strict=True):
        surface = rows[rows["part"] == "surface"].pivot(index="y", columns="x", values="risk")
        filled = axes.contourf(
            surface.columns, surface.index, surface, levels, cmap=SEQUENTIAL, extend="max"
        )
        for number, path in rows[rows["part"] == "path"].groupby("path"):
            label = "gradient flow" if number == 0 else None
            axes.plot(path["x"], path["y"], color="white", linewidth=1.8)
            axes.plot(*path[["x", "y"]].T.values, "o-", c=INK, lw=0.8, markevery=[0], label=label)
        for kind, style in KINDS.items():
            if len(points := rows[rows["kind"] == kind]):
                axes.scatter(
                    points["x"], points["y"], label=kind, ec=INK, lw=0.6, zorder=3, **style
                )
        ticks = np.linspace(-1, 1, 5)
        axes.set(title=str(case), xticks=ticks, yticks=ticks)
        axes.set(xlim=surface.columns[[0, -1]], ylim=surface.index[[0, -1]])
        axes.set_xlabel(r"$\sqrt{\lambda\sigma_1}\ \mu^\top u_1$")
    both[0].set_ylabel(r"$\sqrt{\lambda\sigma_2}\ \mu^\top u_2$")
    figure.colorbar(filled, ax=both, label=r"Risk / tr $\Sigma$")
    entries = {
        label: handle
        for axes in both
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries))
    return figure

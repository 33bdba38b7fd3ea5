"""The attention flow beside Oja's flow and rule, power iteration and the SVD."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.pca.cosine_axes import cosine_axis, cosine_band
from attention_spectra.figures.theme import BLUE, GREEN, ORANGE, PURPLE, SKY, band, panels

PANELS = {
    "flows": (
        "Flows",
        "Rescaled time",
        [{"color": BLUE}, {"color": SKY, "linestyle": "--"}, {"color": ORANGE}],
    ),
    "iterations": (
        "Iterations",
        "Step",
        [{"color": BLUE}, {"color": GREEN}, {"color": ORANGE}, {"color": PURPLE, "ls": "--"}],
    ),
}


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, middle, right) = panels(1, 3, height=2.7)
    for axes, (panel, (title, label, styles)) in zip((left, middle), PANELS.items(), strict=True):
        curves = table[table["panel"] == panel].rename(columns={"y": "cosine"})
        for (method, rows), style in zip(curves.groupby("method", sort=False), styles, strict=True):
            cosine_band(axes, rows, "x", str(method), **style)
        cosine_axis(axes, "Absolute cosine with $u_1$")
        axes.set(title=title, xscale="log", xlabel=label)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.25), ncols=2, columnspacing=1)
    middle.set_ylabel("")
    middle.tick_params(labelleft=False)
    band(right, table[table["panel"] == "gap"], "x", "y", color=BLUE)
    right.set(
        title="Change of variables",
        xscale="log",
        yscale="log",
        xlabel="Rescaled time",
        ylabel=r"$\|\Sigma^{1/2}\mu - w\|\ /\ \|w\|$",
    )
    return figure

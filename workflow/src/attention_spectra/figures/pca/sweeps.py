"""Where training ends, against the prompt's length and against the dimension."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from attention_spectra.figures.pca.cosine_axes import cosine_axis, cosine_band, nines
from attention_spectra.figures.theme import BLUE, NULL, ORANGE, panels

PANELS = {
    "length": ("SGD on sampled prompts", "Prompt length $L$"),
    "dimension": ("GD on the closed forms", "Dimension $d$"),
}
HEADS = {"softmax": {"color": BLUE, "marker": "o"}, "linear": {"color": ORANGE, "marker": "s"}}


def draw(table: pd.DataFrame) -> Figure:
    figure, both = panels(1, 2, sharey=True, height=2.6)
    for axes, (swept, (title, label)) in zip(both, PANELS.items(), strict=True):
        for head, style in HEADS.items():
            rows = table[(table["swept"] == swept) & (table["head"] == head)]
            cosine_band(axes, rows, "size", head, **style)
        axes.plot(rows["size"], nines(rows["null"]), label="random direction", **NULL)
        cosine_axis(axes, "Final absolute cosine of $\\mu$ with $u_1$", table["high"].max())
        axes.set(title=title, xlabel=label, xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=3)
        axes.label_outer()
    return figure

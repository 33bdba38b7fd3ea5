"""Figure 4 of arXiv 2507.13540: errors in a noisy walk and in the model's predictions."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.lines import context_axis, draw_lines, shared_legend
from attention_spectra.figures.theme import panels


def draw(table: pd.DataFrame) -> Figure:
    figure, (errors, accuracy) = panels(1, 2, height=2.7)
    draw_lines(errors, table, "errors")
    errors.set_yscale("symlog", linthresh=10)
    errors.yaxis.set_major_formatter("{x:g}")
    window = table["window"].max()
    errors.set(
        title="Noisy walks",
        xlabel="Position (words)",
        ylabel=f"Steps off the graph in the last {window:.0f}",
        ylim=(-0.5, max(window, 10)),
        yticks=[tick for tick in (0, 5, 10, 20, 50, 100, 200, 500) if tick <= max(window, 10)],
    )
    draw_lines(accuracy, table, "accuracy", marker="o")
    context_axis(accuracy)
    accuracy.set(title="Clean walks", ylabel="Probability on neighbours", ylim=(0, 1.03))
    shared_legend(figure, [accuracy, errors])
    return figure

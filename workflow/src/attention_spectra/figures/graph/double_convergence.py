"""Figure 1 of arXiv 2507.13540: token clouds, by context length and layer."""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.figures.networks import draw_graph, frame, scatter
from attention_spectra.figures.theme import panels


def draw(table: pd.DataFrame) -> Figure:
    contexts, layers = table["context"].nunique(), table["layer"].nunique()
    figure, grid = panels(contexts, layers, height=0.5 + 1.7 * contexts)
    for index, (_, rows) in enumerate(table.groupby(["context", "layer"])):
        axes, about, tokens = grid[index], rows.iloc[0], rows[rows["mark"] == "token"]
        frame(axes, rows[["x", "y"]].to_numpy(), margin=0.06)
        scatter(axes, tokens, s=5, alpha=0.55, linewidths=0)
        draw_graph(axes, rows, size=14)
        axes.set_xlabel(f"alignment {about['alignment']:.2f}", size=6.5, labelpad=2)
        if index < layers:
            axes.set_title(f"Layer {about['layer']}")
        if index % layers == 0:
            axes.set_ylabel(f"Words {about['first']}–{about['context']}")
    figure.supxlabel("PC 1 of the word means (rotated)")
    figure.supylabel("PC 2 of the word means (rotated)")
    return figure

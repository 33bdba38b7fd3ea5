"""A figure of several bands, each a row of panels under a heading of its own."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.plots.theme import panels


def banded_panels(*bands: tuple[str, float, Sequence[float]]) -> tuple[Figure, list[list[Axes]]]:
    """A band is its heading, its height in inches, and its panels' relative widths."""
    heights = [height for _, height, _ in bands]
    figure, _ = panels(1, 2, height=sum(heights))
    figure.clear()
    rows, grids = figure.add_gridspec(len(bands), height_ratios=heights), []
    for index, (heading, _, widths) in enumerate(bands):
        band = figure.add_subfigure(rows[index])
        if heading:
            band.suptitle(heading, weight="bold", size=8)
        grids.append(list(band.subplots(1, len(widths), width_ratios=widths, squeeze=False).flat))
    return figure, grids

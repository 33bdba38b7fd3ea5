"""Creates a figure of several bands. A band is a row of panels with an optional heading."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.plots.theme import panels


def banded_panels(*bands: tuple[str, float, Sequence[float]]) -> tuple[Figure, list[list[Axes]]]:
    """Return a page-wide figure, and the axes of each of its bands.

    Each band is given as its heading, its height in inches, and its panels' relative widths.
    """
    heights = [height for _heading, height, _widths in bands]
    # Two columns give the figure the page's width. Their axes are not needed.
    figure, _ = panels(1, 2, height=sum(heights))
    figure.clear()
    grid = figure.add_gridspec(len(bands), height_ratios=heights)
    axes_by_band = []
    for index, (heading, _height, widths) in enumerate(bands):
        subfigure = figure.add_subfigure(grid[index])
        if heading:
            subfigure.suptitle(heading, weight="bold", size=8)
        axes = subfigure.subplots(1, len(widths), width_ratios=widths, squeeze=False)
        axes_by_band.append(list(axes.flat))
    return figure, axes_by_band

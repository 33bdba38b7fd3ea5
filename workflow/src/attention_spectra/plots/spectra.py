"""The axes of a plot of power against the graph's eigenvalues."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from attention_spectra.plots.theme import NULL


def power_axes(grid: Sequence[Axes]) -> None:
    """Label panels that share their y axis, and draw the level of words in random places."""
    for axes in grid:
        axes.axhline(1, label="null, no filter", **NULL)
        axes.set_xlabel("Eigenvalue λ (rough to smooth)")
        axes.locator_params(axis="x", nbins=5)
    grid[0].set(ylabel="Power over the mean of all modes", ylim=0)

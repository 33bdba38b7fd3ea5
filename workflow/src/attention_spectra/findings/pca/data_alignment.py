"""Attention against the SVD on your table

The paper's theory is for Gaussian tokens. On other data only the infinite-prompt formula, which
sees nothing but the covariance, is certain to give the principal components. A head that reads real
rows may be biased.

The absolute cosine between each head's output direction, Σμ, and the same component of the centred
table's SVD, or the subspace of all components tied with it. The softmax and linear heads train on
prompts of L rows drawn at random, with a step that decays to zero. Each head removes what it has
found before it seeks the next component. Lines are medians and bands the middle half of the runs,
and dots mark the end of training. The dotted line is the score of untrained heads, whose output
already leans towards large variances. Each component has a linear axis, and below it one with 0.9,
0.99 and 0.999 evenly spaced.
"""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import Trajectory, absolute_cosine, cosine_curves
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import CosineAxes
from attention_spectra.plots.theme import BLUE, NULL, OLIVE, WINE, panels

MAX_COLUMNS = 3
# One style for each head, in the table's order: the infinite prompt's, the softmax, the linear.
HEAD_STYLES = ({"color": OLIVE, "linestyle": "--"}, {"color": BLUE}, {"color": WINE})


def data_table(paths: Mapping[Any, Trajectory]) -> pd.DataFrame:
    """Return the cosine curves of training paths that are keyed by component and head.

    The column `untrained` is the median score of that component's starting points. They do far
    better than random directions, because Σμ favours large variances for any μ.
    """
    starts = []
    for (component, _head), (_steps, states, target) in paths.items():
        for cosine in absolute_cosine(states[0], target):
            starts.append({"component": component, "untrained": cosine})
    untrained = pd.DataFrame(starts).groupby("component").median()
    return cosine_curves(paths, ["component", "head"]).join(untrained, on="component")


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the training of each head on the user's table. This finding makes no claim."""
    (results,) = sources
    return data_table(results.arrays("heads")), None


def draw(table: pd.DataFrame) -> Figure:
    components = table.groupby("component")
    count = len(components)
    rows, columns = math.ceil(count / MAX_COLUMNS), min(count, MAX_COLUMNS)
    # Each row of components takes two rows of axes: linear above, and magnified below.
    figure, grid = panels(2 * rows, columns, height=0.6 + 3.8 * rows, sharey="row")
    pairs = []
    for row in range(rows):
        for column in range(columns):
            upper = 2 * row * columns + column
            pairs.append(CosineAxes(grid[upper], grid[upper + columns]))

    for index, (component, curves) in enumerate(components):
        axes = pairs[index]
        heads = curves.groupby("head", sort=False)
        for (head, curve), style in zip(heads, HEAD_STYLES, strict=True):
            axes.draw_band(curve, "step", str(head), marker="o", markevery=[-1], **style)
        axes.draw_level(curves["untrained"].iloc[0], "before training", **NULL)
        starts_a_row = index % columns == 0
        ylabel = "Abs. cosine of $\\Sigma\\mu$ with the SVD" if starts_a_row else ""
        axes.set_labels(f"Component {component}", "Step", ylabel)
        axes.linear.set_xscale("log")
    for unused in pairs[count:]:
        unused.linear.remove()
        unused.magnified.remove()
    handles, labels = grid[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=2 if count == 1 else 4)
    return figure

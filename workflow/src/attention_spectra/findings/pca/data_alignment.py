"""Attention against the SVD on your table

The paper's theory is for Gaussian tokens. On other data only the infinite-prompt formula, which
sees nothing but the covariance, is certain to give the principal components. A head that reads real
rows may be biased.

The absolute cosine between each head's output direction, Σμ, and the same component of the centred
table's SVD, or the subspace of all components tied with it. The softmax and linear heads train on
prompts of L rows drawn at random, with a step that decays to zero. Each head removes what it has
found before it seeks the next component. Lines are medians and bands the middle half of the runs,
and dots mark the end of training. The dotted line is the score of untrained heads, whose output
already leans towards large variances. Each component has a plain axis, and below it one with equal
room for each further nine.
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
from attention_spectra.plots.theme import BLUE, GREEN, NULL, ORANGE, panels

COLUMNS = 3
STYLES = ({"color": GREEN, "linestyle": "--"}, {"color": BLUE}, {"color": ORANGE})


def data_table(paths: Mapping[Any, Trajectory]) -> pd.DataFrame:
    """Curves by component and head. `untrained` is the median score of that component's starts,
    which are far better than random directions: Σμ favours large variances for any μ."""
    starts = pd.DataFrame(
        {"component": component, "untrained": cosine}
        for (component, _), (_, states, target) in paths.items()
        for cosine in absolute_cosine(states[0], target)
    )
    curves = cosine_curves(paths, ["component", "head"])
    return curves.join(starts.groupby("component").median(), on="component")


def measure(sources: list[Results], _settings: Settings) -> Findings:
    (stored,) = sources
    return data_table(stored.arrays("heads")), None


def draw(table: pd.DataFrame) -> Figure:
    components = table.groupby("component")
    count = len(components)
    rows = math.ceil(count / COLUMNS)
    width = min(count, COLUMNS)
    figure, grid = panels(2 * rows, width, height=0.6 + 3.8 * rows, sharey="row")
    pairs = [CosineAxes(grid[i], grid[i + width]) for i in range(len(grid)) if i // width % 2 == 0]
    for index, (axes, (component, curves)) in enumerate(zip(pairs, components, strict=False)):
        for (head, curve), style in zip(curves.groupby("head", sort=False), STYLES, strict=True):
            axes.band(curve, "step", str(head), marker="o", markevery=[-1], **style)
        axes.level(curves["untrained"].iloc[0], "before training", **NULL)
        label = "" if index % width else "Abs. cosine of $\\Sigma\\mu$ with the SVD"
        axes.label(f"Component {component}", "Step", label)
        axes.plain.set_xscale("log")
    for axes in pairs[count:]:
        axes.plain.remove()
        axes.magnified.remove()
    columns = 2 if count == 1 else 4
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside lower center", ncols=columns)
    return figure

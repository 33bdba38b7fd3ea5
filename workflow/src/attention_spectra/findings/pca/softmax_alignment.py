"""A softmax head learns the first principal component

The paper says that training one softmax attention head to reconstruct Gaussian tokens turns its
parameter μ towards u₁, the direction in which the tokens vary most. So the head performs principal
component analysis without being told to.

The absolute cosine between μ and u₁ during training. Top: on linear axes. Bottom: the same, with
0.9, 0.99 and 0.999 evenly spaced. Left: gradient descent (GD) on the infinite prompt's formula.
Right: stochastic descent (SGD) on freshly sampled prompts, checked by GD on the exact finite-prompt
risk from the same starts. The verdict is on the config's step and batch. With the authors', whose
step is a tenth of our default, the curves are those of their talk. Lines are medians and bands the
middle half of the runs, each of which has its own covariance.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import AUTHORS, alignment_table, as_the_authors, final_cosines
from attention_spectra.metrics.recovery import recovery
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import AUTHORS_STYLE, cosine_panels, finish_training_axes
from attention_spectra.plots.theme import BLUE, SKY


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the training curves. The evidence is each run's final cosines."""
    (results,) = sources
    paths = results.arrays("softmax")
    (sampled,) = (path for (method, _case), path in paths.items() if method == "SGD")
    table = alignment_table(
        "softmax", {**paths, **as_the_authors(results.arrays("authors_softmax"))}
    )
    return table, final_cosines(paths["GD", "L = ∞"], sampled)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = cosine_panels(2)
    infinite, finite = table[table["case"] == "L = ∞"], table[table["case"] != "L = ∞"]
    left.draw_band(
        infinite[infinite["method"] == "GD"], "step", "GD on the closed form", color=BLUE
    )
    sampled, exact = finite[finite["method"] == "SGD"], finite[finite["method"] == "GD"]
    right.draw_band(sampled, "step", "SGD on sampled prompts", color=BLUE)
    right.draw_band(exact, "step", "GD on the exact risk", color=SKY, linestyle="--")
    for axes, rows, method in ((left, infinite, "GD"), (right, finite, "SGD")):
        axes.draw_band(rows[rows["method"] == method + AUTHORS], "step", **AUTHORS_STYLE)
    finish_training_axes(left, table, "Infinite prompt", "u_1")
    finish_training_axes(right, table, f"Finite prompt, {finite['case'].iloc[0]}", "")
    return figure


def softmax_recovers_pc(ends: pd.DataFrame) -> Claim:
    """Judge from each run's final cosines whether a softmax head finds u_1."""
    return recovery(
        "a softmax attention head that is trained to reconstruct "
        "its tokens finds their first principal component",
        ends,
    )


CLAIMS = {"softmax-recovers-pc": softmax_recovers_pc}

"""A linear head learns it too, from a few tokens

Without the softmax, the head's error has an exact formula at every prompt length L. The paper says
that its minima lie on the first principal axis u₁ whatever L is.

The absolute cosine between the head's parameter μ and u₁ during training, at several lengths with
one λ. Top: on linear axes. Bottom: the same, with 0.9, 0.99 and 0.999 evenly spaced. Left: gradient
descent (GD) on the formula, with the term that the authors' talk omits. Right: stochastic descent
(SGD) on sampled prompts. The main length is also drawn with the authors' step, which is a tenth of
our default, and their batch. Lines are medians and bands the middle half of the runs, each of which
has its own covariance.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import AUTHORS, alignment_table, as_the_authors, final_cosines
from attention_spectra.metrics.recovery import recovery
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import AUTHORS_STYLE, cosine_panels, finish_training_axes
from attention_spectra.plots.theme import shades

TITLES = {"GD": "GD on the closed form", "SGD": "SGD on sampled prompts"}


def measure(sources: list[Results], settings: Settings) -> Findings:
    """Tabulate training at every length. The evidence is the final cosines at the main one."""
    (results,) = sources
    paths = results.arrays("linear")
    length = settings["linear"]["length"]
    case = f"L = {length}"
    ends = final_cosines(paths["GD", case], paths["SGD", case])
    table = alignment_table("linear", {**paths, **as_the_authors(results.arrays("authors_linear"))})
    return table, ends.assign(length=length)


def draw(table: pd.DataFrame) -> Figure:
    figure, (left, right) = cosine_panels(2)
    for axes, method in ((left, "GD"), (right, "SGD")):
        cases = table[table["method"] == method].groupby("case", sort=False)
        for (case, rows), colour in zip(cases, shades(len(cases)), strict=True):
            axes.draw_band(rows, "step", str(case), color=colour)
        axes.draw_band(table[table["method"] == method + AUTHORS], "step", **AUTHORS_STYLE)
        finish_training_axes(axes, table, TITLES[method], "u_1" if axes is left else "")
    return figure


def linear_recovers_pc(ends: pd.DataFrame) -> Claim:
    """Judge from each run's final cosines whether a linear head finds u_1."""
    statement = (
        f"a head without the softmax, trained on prompts of {ends['length'].iloc[0]} tokens, finds "
        "their first principal component"
    )
    return recovery(statement, ends)


CLAIMS = {"linear-recovers-pc": linear_recovers_pc}

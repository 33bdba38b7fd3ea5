"""A linear head learns it too, from a few tokens

Without the softmax, the head's error has an exact formula at every prompt length L. The paper says
that its minima lie on the first principal axis u₁ whatever L is.

The absolute cosine between the head's parameter μ and u₁ during training, at several lengths with
one λ. Top: on plain axes. Bottom: the same, with equal room for each further nine. Left: gradient
descent (GD) on the formula, with the term that the authors' talk omits. Right: stochastic descent
(SGD) on sampled prompts. Lines are medians and bands the middle half of the runs, each of which has
its own covariance.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import alignment_table, final_cosines
from attention_spectra.metrics.recovery import recovery
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import cosine_panels, training_axes
from attention_spectra.plots.theme import shades

TITLES = {"GD": "GD on the closed form", "SGD": "SGD on sampled prompts"}


def measure(sources: list[Results], settings: Settings) -> Findings:
    (stored,) = sources
    paths, case = stored.arrays("linear"), f"L = {settings['linear']['length']}"
    ends = final_cosines(paths["GD", case], paths["SGD", case])
    return alignment_table("linear", paths), ends.assign(length=settings["linear"]["length"])


def draw(table: pd.DataFrame) -> Figure:
    figure, both = cosine_panels(2)
    for axes, (method, title), target in zip(both, TITLES.items(), ("u_1", ""), strict=True):
        cases = table[table["method"] == method].groupby("case", sort=False)
        for (case, rows), colour in zip(cases, shades(len(cases)), strict=True):
            axes.band(rows, "step", str(case), color=colour)
        training_axes(axes, table, title, target)
    return figure


def linear_recovers_pc(ends: pd.DataFrame) -> Claim:
    finds = (
        f"a head without the softmax, trained on prompts of {ends['length'].iloc[0]} tokens, finds "
        "their first principal component"
    )
    return recovery(finds, ends)


CLAIMS = {"linear-recovers-pc": linear_recovers_pc}

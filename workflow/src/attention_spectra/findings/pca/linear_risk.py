"""The linear head's formula, as printed and in full

Without the softmax, the head's mean squared error, the risk, has an exact formula. The authors'
talk shows it without one term that their own script has: λ²(L+2)/L² · tr Σ · (μᵀΣμ)², for L tokens
of covariance Σ, the parameter μ and the scale λ.

Both formulas against the mean error on sampled prompts, at the optimum. Each point is a run with
its own covariance. Left: the values. Right: each formula's relative error, with the mean and its
95% interval beside the runs. The dashed lines are 1% either side of 0.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.criteria import judged, over, under
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.theme import BLUE, INK, NULL, RED, THEORY, panels

MARGIN = 0.01
FORMULAS = {"printed": ("as printed", RED, "s"), "corrected": ("with the missing term", BLUE, "o")}


def _errors(risks: pd.DataFrame, formula: str) -> pd.Series:
    return risks[formula] / risks["sampled"] - 1


def measure(sources: list[Results], _settings: Settings) -> Findings:
    (stored,) = sources
    return stored.table("linear_risks"), stored.table("linear_risks")


def draw(table: pd.DataFrame) -> Figure:
    figure, (values, errors) = panels(1, 2, height=2.6)
    for place, (formula, (label, colour, marker)) in enumerate(FORMULAS.items()):
        values.plot(table["sampled"], table[formula], marker, color=colour, label=label)
        own = _errors(table, formula)
        errors.plot(place + np.linspace(-0.25, 0.1, len(own)), own, marker, color=colour)
        mean = mean_interval(own)
        errors.plot(place + 0.25, mean.estimate, "_", color=INK, markersize=8)
        errors.vlines(place + 0.25, mean.low, mean.high, color=INK)
    values.axline((table["sampled"].min(),) * 2, slope=1, label="equal", **NULL)
    values.set(xlabel="Risk on sampled prompts", ylabel="Risk by the formula")
    values.legend()
    for bound in (-MARGIN, MARGIN):
        errors.axhline(bound, **THEORY)
    errors.set_xticks(range(len(FORMULAS)), [label for label, *_ in FORMULAS.values()])
    errors.set(xlim=(-0.5, 1.5), ylabel="Formula over sampled risk, minus 1")
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _agrees(statement: str, errors: pd.Series) -> Claim:
    error = mean_interval(errors)
    return judged(
        statement,
        error,
        over("the formula's relative error against sampled prompts is above −1%", error, -MARGIN),
        under("it is below +1%", error, MARGIN),
    )


def linear_risk_formula(risks: pd.DataFrame) -> Claim:
    statement = "The formula in the authors' talk gives the error of a head without the softmax"
    return _agrees(statement, _errors(risks, "printed"))


def linear_risk_formula_corrected(risks: pd.DataFrame) -> Claim:
    statement = (
        "With one more term, which their script has, the authors' formula gives the error of a "
        "head without the softmax"
    )
    return _agrees(statement, _errors(risks, "corrected"))


CLAIMS = {
    "linear-risk-formula": linear_risk_formula,
    "linear-risk-formula-corrected": linear_risk_formula_corrected,
}

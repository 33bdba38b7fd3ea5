"""The linear head's formula, as printed and in full

Without the softmax, the head's mean squared error, the risk, has an exact formula. The authors'
talk shows it without one term that their own script has: λ²(L+2)/L² · tr Σ · (μᵀΣμ)², for L tokens
of covariance Σ, the parameter μ and the scale λ.

Both formulas are compared with the mean error on sampled prompts, at the optimum. Each point is a
run with its own covariance. Left: the values. Right: each formula's relative error, with the mean
and its 95% interval beside the runs. The dashed lines are 1% either side of 0.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.criteria import judged, over, under
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import Style
from attention_spectra.plots.theme import BLUE, INK, NULL, THEORY, WINE, panels

TOLERANCE = 0.01
LABELS = {"printed": "as printed", "corrected": "with the missing term"}
STYLES: dict[str, Style] = {
    "printed": {"color": WINE, "marker": "s", "linestyle": ""},
    "corrected": {"color": BLUE, "marker": "o", "linestyle": ""},
}


def _relative_errors(risks: pd.DataFrame, formula: str) -> pd.Series:
    """Return each run's error of a formula, relative to the risk on sampled prompts."""
    return risks[formula] / risks["sampled"] - 1


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Return each run's risk by both formulas and by sampling, as the table and the evidence."""
    (results,) = sources
    risks = results.table("linear_risks")
    return risks, risks


def draw(table: pd.DataFrame) -> Figure:
    figure, (values, errors) = panels(1, 2, height=2.6)
    for position, (formula, style) in enumerate(STYLES.items()):
        values.plot(table["sampled"], table[formula], label=LABELS[formula], **style)
        run_errors = _relative_errors(table, formula)
        errors.plot(position + np.linspace(-0.25, 0.1, len(run_errors)), run_errors, **style)
        mean = mean_interval(run_errors)
        errors.plot(position + 0.25, mean.estimate, "_", color=INK, markersize=8)
        errors.vlines(position + 0.25, mean.low, mean.high, color=INK)
    lowest = table["sampled"].min()
    values.axline((lowest, lowest), slope=1, label="equal", **NULL)
    values.set(xlabel="Risk on sampled prompts", ylabel="Risk by the formula")
    values.legend()
    for bound in (-TOLERANCE, TOLERANCE):
        errors.axhline(bound, **THEORY)
    errors.set_xticks(range(len(LABELS)), list(LABELS.values()))
    errors.set(xlim=(-0.5, 1.5), ylabel="Formula over sampled risk, minus 1")
    errors.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _judge_formula(statement: str, errors: pd.Series) -> Claim:
    """Judge whether a formula's mean relative error is within the tolerance."""
    error, name = mean_interval(errors), "the formula's relative error"
    claim = judged(
        statement,
        error,
        over(
            "the formula's relative error against sampled prompts is above −1%",
            error,
            -TOLERANCE,
            name=name,
        ),
        under("it is below +1%", error, TOLERANCE, name=name),
    )
    if claim.verdict != Verdict.FAILS:
        return claim
    side = "low" if error.estimate < 0 else "high"
    note = f"The formula is {abs(error.estimate):.1%} too {side}; we allow {TOLERANCE:.0%}."
    return replace(claim, note=note)


def linear_risk_formula(risks: pd.DataFrame) -> Claim:
    """Judge the formula as the authors' talk prints it."""
    statement = "The formula in the authors' talk gives the error of a head without the softmax"
    return _judge_formula(statement, _relative_errors(risks, "printed"))


def linear_risk_formula_corrected(risks: pd.DataFrame) -> Claim:
    """Judge the formula with the term that the talk omits."""
    statement = (
        "With one more term, which their script has, the authors' formula gives the error of a "
        "head without the softmax"
    )
    return _judge_formula(statement, _relative_errors(risks, "corrected"))


CLAIMS = {
    "linear-risk-formula": linear_risk_formula,
    "linear-risk-formula-corrected": linear_risk_formula_corrected,
}

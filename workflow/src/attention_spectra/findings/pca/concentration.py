"""Does a finite prompt approach the infinite one?

The paper proves its results for an infinitely long prompt, and carries them to L tokens by showing
that the head's output, its first two derivatives in its parameter μ, and those of the risk all
converge as some power of L, for every μ in a ball. It does not say which power.

First four panels: the mean squared gap between finite and infinite outputs on sampled prompts, over
the infinite output's own mean square. κ = λμᵀΣμ measures how sharp the attention is: the optimum is
at 1, and the ball tested ends at 2. Lines are medians and bands the middle half of the runs. Fifth:
the slopes of those lines, fitted to each run, with 95% intervals. Below 0, the gap shrinks. Last:
the risks' gaps, by quadrature. They can pass through zero, so no slope is fitted.
"""

from dataclasses import replace
from itertools import takewhile

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.criteria import judged, under
from attention_spectra.metrics.intervals import log_log_slope, mean_interval
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import shared_legend
from attention_spectra.plots.theme import BLUE, GREEN, ORANGE, THEORY, band, panels

CURVE = ["of", "kappa", "order"]
ORDERS = {"value": (BLUE, "o"), "gradient": (ORANGE, "s"), "Hessian": (GREEN, "^")}


def gap_slopes(gaps: pd.DataFrame) -> pd.DataFrame:
    """The log–log slope of each run's output gaps. The risks' gaps change sign, so have none."""
    runs = gaps[gaps["of"] == "output"].groupby([*CURVE, "run"], sort=False)
    rows = [(*key, log_log_slope(run["length"], run["gap"])) for key, run in runs]
    return pd.DataFrame(rows, columns=[*CURVE, "run", "slope"])


def concentration_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """The median gap and its quartiles by length, and each curve's mean slope with its interval."""
    points = [
        {**dict(zip([*CURVE, "length"], key, strict=True)), **quartiles(runs.to_numpy(), "gap")}
        for key, runs in gaps.groupby([*CURVE, "length"], sort=False)["gap"]
    ]
    fits = []
    for key, slopes in gap_slopes(gaps).groupby(CURVE, sort=False)["slope"]:
        fit = mean_interval(slopes.to_numpy())
        fits.append((*key, fit.estimate, fit.low, fit.high))
    columns = [*CURVE, "slope", "slope_low", "slope_high"]
    return pd.DataFrame(points).merge(pd.DataFrame(fits, columns=columns), how="left", on=CURVE)


def measure(sources: list[Results], _settings: Settings) -> Findings:
    (stored,) = sources
    gaps = stored.table("gaps")
    lengths = {"shortest": gaps["length"].min(), "longest": gaps["length"].max()}
    return concentration_table(gaps), gap_slopes(gaps).assign(**lengths)


def _draw_gaps(axes: Axes, curves: pd.DataFrame, title: str, unit: str) -> None:
    for order, (colour, marker) in ORDERS.items():
        rows = curves[curves["order"] == order]
        band(axes, rows, "length", "gap", label=order, color=colour, marker=marker)
    axes.set(title=title, xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=unit)


def draw(table: pd.DataFrame) -> Figure:
    figure, (*by_kappa, slopes, risks) = panels(2, 3, height=4.6)
    outputs = table[table["of"] == "output"]
    for axes, (kappa, curves) in zip(by_kappa, outputs.groupby("kappa"), strict=True):
        axes.sharey(by_kappa[0])
        _draw_gaps(axes, curves, f"Output at κ = {kappa:g}", "Relative mean squared gap")
    fits = outputs.drop_duplicates(CURVE)
    fits = fits.assign(low=fits["slope_low"], high=fits["slope_high"])
    for order, (colour, marker) in ORDERS.items():
        band(slopes, fits[fits["order"] == order], "kappa", "slope", color=colour, marker=marker)
    slopes.axhline(0, label="criterion: below this line", **THEORY)
    slopes.set(title="Slopes of the output's gaps", xlabel="Sharpness κ", ylabel="Log–log slope")
    unit = r"Squared gap ($\sigma_1 = \lambda = 1$)"
    _draw_gaps(risks, table[table["of"] == "risk"], "Risk at κ = 1", unit)
    shared_legend(figure, [risks, slopes])
    return figure


def concentration(slopes: pd.DataFrame) -> Claim:
    by_kappa = {}
    for kappa in sorted(set(slopes["kappa"])):
        runs = slopes[slopes["kappa"] == kappa]
        by_kappa[kappa] = [
            under(
                f"the {order}'s gap shrinks at κ = {kappa:g}", runs["slope"][runs["order"] == order]
            )
            for order in ORDERS
        ]
    conditions = [condition for own in by_kappa.values() for condition in own]
    met = list(takewhile(lambda k: all(c.verdict == Verdict.HOLDS for c in by_kappa[k]), by_kappa))
    claim = judged(
        f"As a prompt grows from {slopes['shortest'].iloc[0]} to {slopes['longest'].iloc[0]:,} "
        "tokens, the head's output and its first two derivatives near those of an infinite "
        "prompt, all over a ball of parameters around the origin",
        max((condition.interval for condition in conditions), key=lambda slope: slope.estimate),
        *conditions,
        null=0,
    )
    notes = [claim.note]
    if met and claim.verdict != Verdict.HOLDS:
        notes.append(f"All three gaps shrink up to κ = {met[-1]:g}.")
    if claim.verdict == Verdict.FAILS:
        notes.append("The paper's bound is a limit, and allows a gap to grow over these lengths.")
    kappas = ", ".join(f"{kappa:g}" for kappa in by_kappa)
    criterion = (
        f"All three gaps have a log–log slope in the length below 0, at sharpness κ = {kappas}; "
        "the optimum is at 1 (measured: the highest slope)"
    )
    return replace(claim, criterion=criterion, note=" ".join(notes))


CLAIMS = {"concentration": concentration}

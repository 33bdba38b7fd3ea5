"""Does a finite prompt approach the infinite one?

The paper proves its results for an infinitely long prompt, and carries them to L tokens by showing
that the head's output, its first two derivatives in its parameter μ, and those of the risk all
converge as some power of L, for every μ in a ball. It does not say which power.

First four panels: the mean squared gap between finite and infinite outputs on sampled prompts,
divided by the infinite output's mean square. κ = λμᵀΣμ measures how sharp the attention is: the
optimum is at 1, and the ball tested ends at 2. Lines are medians and bands the middle half of the
runs. Fifth: the slopes of those lines, fitted to each run, with 95% intervals. Below 0, the gap
shrinks. Last: the risks' gaps, by quadrature. They can pass through zero, so no slope is fitted.
"""

from dataclasses import replace

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.criteria import Condition, judged, under
from attention_spectra.metrics.intervals import log_log_slope, mean_interval
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import shared_legend
from attention_spectra.plots.theme import BLUE, OLIVE, THEORY, WINE, band, panels

# The columns that identify a curve: output or risk, the sharpness κ, and the derivative's order.
CURVE_COLUMNS = ["of", "kappa", "order"]
# The bound L^−ξ (1 + ln L)^(1−ξ) rises until ln L = 1/ξ − 2. The talk's example has ξ = 1/145.
BOUND_RISES = (
    "The printed bound itself rises over such lengths, so a growing gap does not refute it."
)
ORDER_STYLES = {
    "value": {"color": BLUE, "marker": "o"},
    "gradient": {"color": WINE, "marker": "s"},
    "Hessian": {"color": OLIVE, "marker": "^"},
}


def gap_slopes(gaps: pd.DataFrame) -> pd.DataFrame:
    """Return the log–log slope of each run's output gap against the prompt's length.

    The risks' gaps change sign, so they have no such slope.
    """
    runs = gaps[gaps["of"] == "output"].groupby([*CURVE_COLUMNS, "run"], sort=False)
    rows = [(*key, log_log_slope(run["length"], run["gap"])) for key, run in runs]
    return pd.DataFrame(rows, columns=[*CURVE_COLUMNS, "run", "slope"])


def concentration_table(gaps: pd.DataFrame) -> pd.DataFrame:
    """Return each curve's median gap and quartiles by length, and its mean slope with interval."""
    point_columns = [*CURVE_COLUMNS, "length"]
    points = []
    for key, run_gaps in gaps.groupby(point_columns, sort=False)["gap"]:
        labels = dict(zip(point_columns, key, strict=True))
        points.append(labels | quartiles(run_gaps.to_numpy(), "gap"))

    fits = []
    for key, run_slopes in gap_slopes(gaps).groupby(CURVE_COLUMNS, sort=False)["slope"]:
        slope = mean_interval(run_slopes.to_numpy())
        fits.append((*key, slope.estimate, slope.low, slope.high))
    slopes = pd.DataFrame(fits, columns=[*CURVE_COLUMNS, "slope", "slope_low", "slope_high"])
    return pd.DataFrame(points).merge(slopes, how="left", on=CURVE_COLUMNS)


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the stored gaps. The evidence is each run's slopes."""
    (results,) = sources
    gaps = results.table("gaps")
    lengths = {"shortest": gaps["length"].min(), "longest": gaps["length"].max()}
    return concentration_table(gaps), gap_slopes(gaps).assign(**lengths)


def _draw_gaps(axes: Axes, curves: pd.DataFrame, title: str, ylabel: str) -> None:
    for order, style in ORDER_STYLES.items():
        band(axes, curves[curves["order"] == order], "length", "gap", label=order, **style)
    axes.set(title=title, xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=ylabel)


def draw(table: pd.DataFrame) -> Figure:
    figure, (*by_kappa, slopes, risks) = panels(2, 3, height=4.6)
    outputs = table[table["of"] == "output"]
    for axes, (kappa, curves) in zip(by_kappa, outputs.groupby("kappa"), strict=True):
        axes.sharey(by_kappa[0])
        _draw_gaps(axes, curves, f"Output at κ = {kappa:g}", "Relative mean squared gap")
    fits = outputs.drop_duplicates(CURVE_COLUMNS)
    fits = fits.assign(low=fits["slope_low"], high=fits["slope_high"])
    for order, style in ORDER_STYLES.items():
        band(slopes, fits[fits["order"] == order], "kappa", "slope", **style)
    slopes.axhline(0, label="no change", **THEORY)
    slopes.set(title="Slopes of the output's gaps", xlabel="Sharpness κ", ylabel="Log–log slope")
    ylabel = r"Squared gap ($\sigma_1 = \lambda = 1$)"
    _draw_gaps(risks, table[table["of"] == "risk"], "Risk at κ = 1", ylabel)
    shared_legend(figure, [risks, slopes])
    return figure


def _gaps_shrink(slopes: pd.DataFrame, kappa: float) -> list[Condition]:
    """Return the conditions that the value's, gradient's and Hessian's gaps shrink at this κ."""
    conditions = []
    for order in ORDER_STYLES:
        run_slopes = slopes.loc[(slopes["kappa"] == kappa) & (slopes["order"] == order), "slope"]
        name = f"the slope of the {order}'s gap at κ = {kappa:g}"
        shrinks = under(f"{name} is below 0", run_slopes, name=name)
        conditions.append(shrinks.unless_met(BOUND_RISES))
    return conditions


def _holds_up_to(by_kappa: dict[float, list[Condition]]) -> float | None:
    """Return the largest κ up to which all conditions hold, or None if there is no such κ."""
    largest = None
    for kappa, conditions in by_kappa.items():
        if any(condition.verdict != Verdict.HOLDS for condition in conditions):
            break
        largest = kappa
    return largest


def concentration(slopes: pd.DataFrame) -> Claim:
    """Judge whether all three gaps shrink with the prompt's length, at every sharpness κ."""
    by_kappa = {kappa: _gaps_shrink(slopes, kappa) for kappa in sorted(set(slopes["kappa"]))}
    conditions = [condition for at_kappa in by_kappa.values() for condition in at_kappa]
    highest_slope = max(conditions, key=lambda condition: condition.interval.estimate).interval
    claim = judged(
        f"As a prompt grows from {slopes['shortest'].iloc[0]} to {slopes['longest'].iloc[0]:,} "
        "tokens, the head's output and its first two derivatives near those of an infinite "
        "prompt, all over a ball of parameters around the origin",
        highest_slope,
        *conditions,
        null=0,
    )
    notes = [claim.note]
    largest_kappa = _holds_up_to(by_kappa)
    if largest_kappa is not None and claim.verdict != Verdict.HOLDS:
        notes.append(f"All three gaps shrink up to κ = {largest_kappa:g}.")
    kappas = ", ".join(f"{kappa:g}" for kappa in by_kappa)
    criterion = (
        f"All three gaps have a log–log slope in the length below 0, at sharpness κ = {kappas}; "
        "the optimum is at 1 (measured: the highest slope)"
    )
    return replace(claim, criterion=criterion, note=" ".join(notes))


CLAIMS = {"concentration": concentration}

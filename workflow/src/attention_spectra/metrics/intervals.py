"""95% intervals over independent replicates: word placements, walks or training runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from attention_spectra.core.arrays import Floats

FEWEST_REPLICATES = 4
Range = tuple[float, float]  # the values that a statistic can take
ANY: Range = (-math.inf, math.inf)
SHARE: Range = (0.0, 1.0)
SIGNED_SHARE: Range = (-1.0, 1.0)  # a correlation, or the difference of two shares
POSITIVE: Range = (0.0, math.inf)


@dataclass(frozen=True)
class Interval:
    """An estimate and its 95% interval. The bounds are NaN if there are too few replicates."""

    estimate: float
    low: float = math.nan
    high: float = math.nan
    points: tuple[float, ...] = field(default=(), compare=False)  # the replicates


def _known(replicates: ArrayLike) -> Floats:
    values = np.asarray(replicates, dtype=float)
    return values[~np.isnan(values)]


def mean_interval(replicates: ArrayLike, within: Range = ANY) -> Interval:
    """The mean and Student's t interval for it. Replicates that are NaN are left out.

    The interval is cut to the range `within`. That loses no coverage, as the true mean lies there.
    """
    values = _known(replicates)
    mean = float(values.mean()) if len(values) else math.nan
    points = tuple(values.tolist())
    if len(values) < FEWEST_REPLICATES:
        return Interval(mean, points=points)
    margin = special.stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / math.sqrt(len(values))
    low, high = np.clip([mean - margin, mean + margin], *within).tolist()
    return Interval(mean, low, high, points)


def median_interval(replicates: ArrayLike) -> Interval:
    """The median and the sign test's interval for it, which needs six replicates to reach 95%."""
    values = np.sort(_known(replicates))
    if not len(values):
        return Interval(math.nan)
    rank = int((special.bdtr(np.arange(len(values)), len(values), 0.5) <= 0.025).sum())
    low, high = (float(values[rank - 1]), float(values[-rank])) if rank else (math.nan, math.nan)
    return Interval(float(np.median(values)), low, high, tuple(values.tolist()))


def ratio_interval(ratios: ArrayLike) -> Interval:
    """The geometric mean of the positive, finite `ratios`, and its interval."""
    values = np.asarray(ratios, dtype=float)
    logs = mean_interval(np.log(values[np.isfinite(values) & (values > 0)]))
    estimate, low, high = np.exp([logs.estimate, logs.low, logs.high]).tolist()
    return Interval(estimate, low, high, tuple(np.exp(logs.points).tolist()))


def log_log_slope(x: ArrayLike, y: ArrayLike) -> float:
    """The least-squares slope of log y on log x, from the points where both are positive."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    usable = (xs > 0) & (ys > 0)
    if len(np.unique(xs[usable])) < 2:
        return math.nan
    return float(np.polyfit(np.log(xs[usable]), np.log(ys[usable]), 1)[0])


def every_run(errors: ArrayLike) -> Interval:
    """The median with the whole range as its interval, for a claim that must hold in every run."""
    values = np.asarray(errors, dtype=float)
    median = float(np.median(values)) if len(values) else math.nan
    points = tuple(values.tolist())
    if len(values) < FEWEST_REPLICATES:
        return Interval(median, points=points)
    return Interval(median, float(values.min()), float(values.max()), points)


def pseudo_values(
    whole: pd.DataFrame, left_out: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """Jackknife replicates for a single walk, whose mean is the score of its whole window.

    `whole` has one row, and `left_out` has a row for each block of positions, scored without that
    block. The result's `columns` have the jackknife's standard error. Scoring each block alone
    would be biased low, because a short block misses words.
    """
    rows = whole.loc[whole.index.repeat(len(left_out))].reset_index(drop=True)
    for name in columns:
        rows[name] += (len(left_out) - 1) * (left_out[name].mean() - left_out[name]).to_numpy()
    return rows

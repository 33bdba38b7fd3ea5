"""Rates at which a finite prompt's gaps to the infinite one close."""

import pandas as pd

from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.intervals import log_log_slope, mean_interval

CURVE = ["of", "kappa", "order"]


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


def concentration_evidence(gaps: pd.DataFrame) -> pd.DataFrame:
    """The slopes at the optimum."""
    return gap_slopes(gaps[gaps["kappa"] == 1])[["order", "run", "slope"]]

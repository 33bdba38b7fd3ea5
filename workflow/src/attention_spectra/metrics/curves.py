"""Rows that a figure draws as lines: `panel`, `series`, `x`, `y`, and a band `low` to `high`."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from attention_spectra.metrics.intervals import mean_interval


def curve(panel: str, series: str, x: ArrayLike, replicates: ArrayLike) -> pd.DataFrame:
    """The mean over `replicates` (replicate, x), with its 95% interval."""
    intervals = [mean_interval(column) for column in np.atleast_2d(np.asarray(replicates)).T]
    return pd.DataFrame(
        {
            "panel": panel,
            "series": series,
            "x": np.asarray(x),
            "y": [interval.estimate for interval in intervals],
            "low": [interval.low for interval in intervals],
            "high": [interval.high for interval in intervals],
        }
    )


def level(panel: str, series: str, x: ArrayLike, replicates: ArrayLike) -> pd.DataFrame:
    """A value that does not depend on x, drawn across its range."""
    values = np.asarray(replicates, dtype=float).reshape(-1, 1)
    return curve(panel, series, [np.min(x), np.max(x)], np.repeat(values, 2, axis=1))

"""Makes the rows of a figure's table that `plots.lines` draws as lines and points.

The columns are `panel`, `series`, `x`, `y`, and the ends of a 95% interval, `low` and `high`.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from attention_spectra.metrics.intervals import ANY, Range, mean_interval

REPLICATES = ", replicates"  # added to a panel's name in the rows of single replicates


def curve(
    panel: str, series: str, x: ArrayLike, replicates: ArrayLike, within: Range = ANY
) -> pd.DataFrame:
    """The mean over `replicates` (replicate, x), with its 95% interval cut to `within`."""
    columns = np.atleast_2d(np.asarray(replicates)).T
    intervals = [mean_interval(column, within) for column in columns]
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


def level(
    panel: str, series: str, x: ArrayLike, replicates: ArrayLike, within: Range = ANY
) -> pd.DataFrame:
    """A horizontal line across the range of `x`, at the mean of `replicates`."""
    values = np.asarray(replicates, dtype=float).reshape(-1, 1)
    return curve(panel, series, [np.min(x), np.max(x)], np.repeat(values, 2, axis=1), within)


def dotted(
    panel: str, series: str, x: ArrayLike, replicates: ArrayLike, within: Range = ANY
) -> pd.DataFrame:
    """A `curve`, and the replicates themselves in the panel `<panel>, replicates`."""
    values = np.atleast_2d(np.asarray(replicates, dtype=float))
    points = {"x": np.tile(np.asarray(x), len(values)), "y": values.ravel()}
    dots = pd.DataFrame({"panel": panel + REPLICATES, "series": series, **points})
    return pd.concat([curve(panel, series, x, values, within), dots.dropna()])


def scores(panel: str, by_name: Mapping[str, ArrayLike], within: Range = ANY) -> pd.DataFrame:
    """A `dotted` point for each named set of replicates, at x = 0, 1, 2 and so on."""
    return pd.concat(
        dotted(panel, name, [place], np.asarray(values, dtype=float).reshape(-1, 1), within)
        for place, (name, values) in enumerate(by_name.items())
    )

"""Replicates for a statistic of one window, from the same statistic with each block left out."""

from collections.abc import Sequence

import pandas as pd


def pseudo_values(
    whole: pd.DataFrame, left_out: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """Rows whose mean is the one row of `whole`, and whose standard error is the jackknife's.

    Scoring each block alone would be biased low, because a short block misses words.
    """
    rows = whole.loc[whole.index.repeat(len(left_out))].reset_index(drop=True)
    for name in columns:
        rows[name] += (len(left_out) - 1) * (left_out[name].mean() - left_out[name]).to_numpy()
    return rows

"""Finds a table's principal components, and keeps the names of its rows and columns with them."""

import numpy as np
import pandas as pd

from attention_spectra.pca.deflation import attention_pca
from attention_spectra.pca.results import Arrays


def named_components(table: pd.DataFrame, count: int) -> Arrays:
    """Up to `count` components. Further levels of the table's index are the rows' labels."""
    pca = attention_pca(table, min(count, *table.shape))
    names, *labels = (table.index.get_level_values(k) for k in range(table.index.nlevels))
    headings = np.array([level.name for level in labels], dtype=str)
    return {
        "columns": (np.array(table.columns, dtype=str), pca.mean, pca.components),
        "rows": (np.array(names, dtype=str), pca.transform(table)),
        "labels": (headings, *(np.array(level, dtype=str) for level in labels)),
        "variances": (pca.variances, pca.explained),
    }

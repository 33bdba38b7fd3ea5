"""Tables of the attention that falls on the same word (A), neighbours (B) and the sink (T)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attention_spectra.core.record import Record
from attention_spectra.metrics.curves import curve

TYPES = ("A", "B", "T")


def attention_evidence(records: Sequence[Record]) -> pd.DataFrame:
    shares = np.array([record.attention_share for record in records]).mean(axis=(1, 2))
    nulls = np.array([record.attention_null for record in records]).mean(axis=(1, 2))
    return pd.DataFrame(shares, columns=list(TYPES)).assign(
        placement=range(len(records)), share=shares.sum(axis=1), null=nulls.sum(axis=1)
    )


def attention_table(records: Sequence[Record]) -> pd.DataFrame:
    shares = np.array(
        [record.attention_share for record in records]
    )  # (placement, block, head, type)
    nulls = np.array([record.attention_null for record in records])
    heads, layers = np.arange(shares.shape[2]), np.arange(shares.shape[1]) + 1
    tables = []
    for panel, x, over in (("by head", heads, 1), ("by layer", layers, 2)):
        mean, null = shares.mean(axis=over), nulls.mean(axis=over)
        tables += [curve(panel, name, x, mean[..., kind]) for kind, name in enumerate(TYPES)]
        tables += [
            curve(panel, "A + B + T", x, mean.sum(axis=-1)),
            curve(panel, "null, A + B + T", x, null.sum(axis=-1)),
        ]
    layer, head = np.meshgrid(layers, heads, indexing="ij")
    for kind, name in enumerate(TYPES):
        cells = {"layer": layer.ravel(), "head": head.ravel()}
        share = shares[..., kind].mean(axis=0).ravel()
        tables.append(pd.DataFrame({"panel": "map", "series": name, **cells, "share": share}))
    return pd.concat(tables)

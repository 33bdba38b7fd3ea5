"""Measures that matter on a directed graph, where predecessors and successors differ."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attention_spectra.core.record import Record
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.intervals import SHARE
from attention_spectra.metrics.own_words import MOST_LOST, share_between_classes, word_classes
from attention_spectra.metrics.subject import Subject

SIDES = ("predecessors", "successors")


def attention_by_side(records: Sequence[Record], panel: str) -> list[pd.DataFrame]:
    """Curves by layer of the attention to predecessors and to successors, and of their nulls.

    The list is empty for records of an undirected graph.
    """
    curves = []
    for prefix, field in (("", "attention_direction"), ("null, ", "direction_null")):
        if any(getattr(record, field) is None for record in records):
            continue
        # (placement, block, head, side)
        shares = np.array([record.measured(field) for record in records])
        blocks = np.flatnonzero(~np.isnan(shares).all(axis=(0, 2, 3)))
        means = np.nanmean(shares[:, blocks], axis=2)
        for index, side in enumerate(SIDES):
            curves.append(curve(panel, prefix + side, blocks + 1, means[..., index], SHARE))
    return curves


def lost_to_previous_word(subject: Subject) -> dict[str, float]:
    """The evidence column that `inseparable` reads.

    It is the share of the predicted layout that own-word states could not show even if they were
    estimated from the whole of the first walk. `metrics.own_words` explains why some is lost.
    """
    words = len(subject.graph.words)
    walk = subject.clean[0].walks[:1, words:].ravel()
    visited = np.unique(walk[1:])
    if len(visited) < 2:
        return {"lost_to_previous_word": 0}
    classes = word_classes(walk[1:], walk[:-1], words)
    lost = share_between_classes(subject.modes.coordinates[visited], classes[visited])
    return {"lost_to_previous_word": lost}


def inseparable(rows: pd.DataFrame) -> str:
    """Why a claim about own-word states does not apply to these walks, or "" if it does."""
    if np.max(rows.get("lost_to_previous_word", 0)) > MOST_LOST:
        return (
            "On these walks the previous word nearly determines the current one, so their "
            "contributions to a state cannot be separated."
        )
    return ""

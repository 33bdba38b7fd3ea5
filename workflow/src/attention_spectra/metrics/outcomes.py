"""Scores a model's predictions and geometry under an intervention, such as ablating heads."""

from collections.abc import Sequence

import pandas as pd

from attention_spectra.core.record import Record
from attention_spectra.metrics.alignment import subspace_alignment
from attention_spectra.metrics.predictions import window_accuracy
from attention_spectra.metrics.subject import Subject

OUTCOMES = {
    "accuracy": "Probability on neighbours",
    "alignment": "Alignment",
    "own_word_alignment": "Own-word alignment",
}


def outcomes(intact: Subject, records: Sequence[Record]) -> pd.DataFrame:
    """Each record's `OUTCOMES` in the last window, at the intact model's scored layer."""

    def alignments(field: str) -> list[float] | float:
        if any(getattr(record, field) is None for record in records):
            return float("nan")
        placements = intact.scored_means(records, field=field)
        return [subspace_alignment(means, intact.modes.coordinates) for means in placements]

    return pd.DataFrame(
        {
            "accuracy": [window_accuracy(record)[-1] for record in records],
            "alignment": alignments("word_means"),
            "own_word_alignment": alignments("own_means"),
        }
    )

"""`scores.tsv`: several subjects' final scores on one graph, and their paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.measures import RANGES, SCORES, window_scores
from attention_spectra.metrics.subject import Subject

CONTROL, BIGRAM, EDGE_COUNTER = "previous-token control", "bigram counter", "edge counter"
# One record holds all three controls: the states of the first, and the others' predictions.
CONTROL_OF_SCORE = dict.fromkeys(SCORES, CONTROL) | {"accuracy": BIGRAM, "kl": EDGE_COUNTER}
MINUS_CLEAN = "clean"  # in the column `minus`, it stands for the model left intact
# The columns with a subject's paired difference from each score's control.
OVER_CONTROL = {"mean": "over_control", "low": "over_control_low", "high": "over_control_high"}


@dataclass(frozen=True)
class Entry:
    """A named subject under one condition, with its records and those of the controls."""

    name: str
    subject: Subject  # its clean walks decide the scored layers, under every condition
    records: Sequence[Record]
    controls: Sequence[Record]
    is_imported: bool = False  # if so, it does not share the study's placements


def _last_window_scores(
    subject: Subject, records: Sequence[Record], layers: Sequence[int]
) -> Floats:
    graph, target = subject.graph, subject.modes.coordinates
    pairs = zip(records, layers, strict=True)
    return np.vstack([window_scores(record, -1, [layer], graph, target) for record, layer in pairs])


def final_scores(subject: Subject, records: Sequence[Record]) -> Floats:
    """The records' (placement, score) in the last window, at the subject's scored layers."""
    return _last_window_scores(subject, records, subject.layers.tolist())


def control_scores(subject: Subject, controls: Sequence[Record]) -> Floats:
    """The controls' (placement, score) in the last window. `CONTROL_OF_SCORE` says whose it is."""
    return _last_window_scores(subject, controls, [-1] * len(controls))


def context_of(subject: Subject) -> float:
    """The number of words that the subject read, or NaN for imported word means."""
    return int(subject.clean[0].windows[-1, 1]) if subject.has_tokens else np.nan


def best_measured(subjects: Sequence[Subject]) -> Subject:
    """The subject with the most placements and the longest walks. Its controls are shown."""
    return max(subjects, key=lambda s: (s.has_tokens, len(s.clean), context_of(s)))


def _rows(
    name: str, subject: Subject, scores: Floats, layer: float = np.nan, minus: str = ""
) -> list[dict[str, Any]]:
    """A row for each score: its mean over placements, and an interval within the score's range."""
    rows = []
    for score, replicates in zip(SCORES, scores.T, strict=True):
        lowest, highest = RANGES[score]
        within = (lowest - highest, highest - lowest) if minus else (lowest, highest)
        interval = mean_interval(replicates, within)
        rows.append(
            {
                "subject": name,
                "minus": minus,
                "context": context_of(subject),
                "layer": layer,
                "score": score,
                "mean": interval.estimate,
                "low": interval.low,
                "high": interval.high,
                "replicates": len(interval.points),
            }
        )
    return rows


def _control_rows(entries: Sequence[Entry]) -> list[dict[str, Any]]:
    subject = best_measured([entry.subject for entry in entries])
    controls = next(entry.controls for entry in entries if entry.subject is subject)
    scores, rows = control_scores(subject, controls), []
    for control in (CONTROL, BIGRAM, EDGE_COUNTER):
        is_its_score = [CONTROL_OF_SCORE[score] == control for score in SCORES]
        rows += _rows(control, subject, np.where(is_its_score, scores, np.nan))
    return rows


def score_table(condition: str, entries: Sequence[Entry], is_arm: bool = False) -> pd.DataFrame:
    """One condition's rows of `scores.tsv`: the subjects, the controls, then the differences.

    In a row of differences, `minus` names what is subtracted, placement by placement: the first
    subject or, for an arm, the same model without the intervention.
    """
    scores = [final_scores(entry.subject, entry.records) for entry in entries]
    rows = []
    for entry, values in zip(entries, scores, strict=True):
        commonest_layer = float(np.bincount(entry.subject.layers).argmax())
        subject_rows = _rows(entry.name, entry.subject, values, commonest_layer)
        leads = values - control_scores(entry.subject, entry.controls)
        lead_rows = _rows(entry.name, entry.subject, leads, minus="control")
        for row, lead in zip(subject_rows, lead_rows, strict=True):
            rows.append(row | {column: lead[name] for name, column in OVER_CONTROL.items()})
    rows += _control_rows(entries)
    paired = [index for index, entry in enumerate(entries) if not entry.is_imported]
    for index in paired[1:]:
        entry, differences = entries[index], scores[index] - scores[paired[0]]
        rows += _rows(entry.name, entry.subject, differences, minus=entries[paired[0]].name)
    if is_arm:
        for entry, values in zip(entries, scores, strict=True):
            differences = values - final_scores(entry.subject, entry.subject.clean)
            rows += _rows(entry.name, entry.subject, differences, minus=MINUS_CLEAN)
    return pd.DataFrame(rows).assign(condition=condition)

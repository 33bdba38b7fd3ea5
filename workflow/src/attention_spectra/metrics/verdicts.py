"""Claims and their verdicts.

A criterion holds if a statistic's whole interval meets it, fails if the whole interval misses it,
and is otherwise inconclusive. `metrics.criteria` builds claims from such conditions.
"""

import math
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from attention_spectra.metrics.intervals import Interval

EXACT = 1e-6  # smaller differences count as rounding error


class Verdict(StrEnum):
    """A claim's outcome: `HOLDS`, `FAILS`, `INCONCLUSIVE` or `NOT_APPLICABLE`."""

    HOLDS = "holds"
    FAILS = "fails"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Claim:
    """A row of `claims.tsv`, without its id and subject.

    `null` is the statistic's value by chance, and `control` its value for a control that lacks the
    claimed effect. Either is NaN if the claim has none.
    """

    statement: str
    measured: Interval
    null: float
    criterion: str
    verdict: Verdict
    control: float = math.nan
    note: str = ""


def above(interval: Interval, threshold: float) -> Verdict:
    """The verdict on whether the whole interval lies above `threshold`."""
    if interval.low > threshold:
        return Verdict.HOLDS
    return Verdict.FAILS if interval.high <= threshold else Verdict.INCONCLUSIVE


def below(interval: Interval, threshold: float) -> Verdict:
    """The verdict on whether the whole interval lies below `threshold`."""
    if interval.high < threshold:
        return Verdict.HOLDS
    return Verdict.FAILS if interval.low >= threshold else Verdict.INCONCLUSIVE


def all_of(*verdicts: Verdict) -> Verdict:
    """The verdict of several conditions together: the worst of theirs."""
    for verdict in (Verdict.NOT_APPLICABLE, Verdict.FAILS, Verdict.INCONCLUSIVE):
        if verdict in verdicts:
            return verdict
    return Verdict.HOLDS


Cases = dict[str, Claim]  # the cases of one claim, by name


def cases_of(table: pd.DataFrame, column: str) -> list[tuple[str, pd.DataFrame]]:
    """Each value of `column` as text, with its rows, in order of first appearance."""
    return [(str(name), rows) for name, rows in table.groupby(column, sort=False)]

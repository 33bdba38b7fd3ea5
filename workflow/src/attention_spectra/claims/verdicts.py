"""The one rule: an interval wholly meets a criterion, wholly misses it, or does not decide."""

from dataclasses import dataclass
from enum import StrEnum

from attention_spectra.metrics.intervals import Interval


class Verdict(StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not applicable"


@dataclass(frozen=True)
class Claim:
    """A row of `claims.tsv`, less its id and subject. `null` is NaN where there is none."""

    statement: str
    measured: Interval
    null: float
    criterion: str
    verdict: Verdict


def above(interval: Interval, threshold: float) -> Verdict:
    if interval.low > threshold:
        return Verdict.HOLDS
    return Verdict.FAILS if interval.high <= threshold else Verdict.INCONCLUSIVE


def below(interval: Interval, threshold: float) -> Verdict:
    if interval.high < threshold:
        return Verdict.HOLDS
    return Verdict.FAILS if interval.low >= threshold else Verdict.INCONCLUSIVE


def all_of(*verdicts: Verdict) -> Verdict:
    """One failed condition fails the claim; one undecided condition leaves it open."""
    for verdict in (Verdict.NOT_APPLICABLE, Verdict.FAILS, Verdict.INCONCLUSIVE):
        if verdict in verdicts:
            return verdict
    return Verdict.HOLDS

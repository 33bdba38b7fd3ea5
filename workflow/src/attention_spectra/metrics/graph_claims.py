"""Conditions and guards that the claims about a graph's geometry share.

Functions come in pairs: one makes columns of a finding's evidence, and the other reads them when
the claim is judged. A guard returns the reason why a claim does not apply, or "" if it does, for
the argument `unless` of `judged`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.criteria import Condition, over, sentences, shown
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.verdicts import Claim, Verdict

SATURATED_NULL = 0.9  # chance scores this high on a complete graph, a star or very few nodes
MOST_MISSING = 0.1  # the share of the nodes that a window may miss, and still give a verdict
# Smaller differences than these count as no effect.
ALIGNMENT_MARGIN, ACCURACY_MARGIN, CORRELATION_MARGIN = 0.1, 0.05, 0.1
SHARE_MARGIN = 0.01  # of attention
BLIND_HEAD = "head that is blind to the words"
NO_HIGH_MODES = "This graph has no high modes."
ECHO = "previous-token control, which learns nothing,"  # its name in a note


def beyond_chance(
    rows: pd.DataFrame, name: str = "alignment", column: str = "alignment", null: str = "null"
) -> Condition:
    """The condition that the mean of `column` passes a permutation test at 1%.

    It shows only that some of the graph is there. The columns `<null>_mean` and `<null>_99` hold
    the mean and the 99th percentile by chance.
    """
    interval = mean_interval(rows[column], SHARE)
    chance, percentile = rows[f"{null}_mean"].mean(), rows[f"{null}_99"].mean()
    if pd.notna(interval.low):
        # This lower end is above `chance` just when the mean is above the percentile.
        interval = replace(interval, low=interval.estimate - (percentile - chance))
    text = f"the mean {name} is beyond chance"
    if pd.notna(percentile):
        text += f", whose 99th percentile is {percentile:.2f}"
    summary = (
        f"The mean {name} is {shown(interval.estimate)}; it must be above {shown(percentile)}, "
        "which permuted words reach once in 100 times."
    )
    return replace(over(text, interval, chance, ALIGNMENT_MARGIN), summary=summary)


def saturated(null_99: pd.Series) -> str:
    """A guard against graphs on which chance alone gives an alignment near 1."""
    if null_99.mean() > SATURATED_NULL:
        return "On this graph, words in any order score nearly 1, so alignment can show nothing."
    return ""


def unskilled(intact_accuracy: pd.Series, guess: pd.Series) -> str:
    """A guard against claiming that a model lost an accuracy that it never had."""
    if intact_accuracy.mean() <= guess.mean():
        return "The intact model predicts no better than a guess, so it has no accuracy to lose."
    return ""


def high_modes(modes: Spectrum) -> dict[str, int]:
    """The evidence column that `without_high_modes` reads: the graph's number of high modes."""
    return {"high_modes": len(modes.eigenvalues[modes.high])}


def without_high_modes(rows: pd.DataFrame) -> str:
    """A guard against graphs whose modes are all low ones."""
    return "" if rows["high_modes"].all() else NO_HIGH_MODES


def coverage(records: Sequence[Record], window: int = -1) -> dict[str, Any]:
    """The evidence columns that `on_whole_graph` reads: how many words each window missed."""
    missing = [int((record.counts[window] == 0).sum()) for record in records]
    return {"missing_words": missing, "words": len(records[0].words)}


def on_whole_graph(claim: Claim, rows: pd.DataFrame) -> Claim:
    """Note the nodes that the window missed, and make the claim inconclusive if they are many."""
    missing, words = rows["missing_words"], rows["words"].max()
    if not missing.any() or claim.verdict == Verdict.NOT_APPLICABLE:
        return claim
    count = (
        f"The window misses {missing.mean():.3g} of {words} nodes on average, and up to "
        f"{missing.max()}."
    )
    if missing.mean() <= MOST_MISSING * words:
        return replace(claim, note=sentences(claim.note, count))
    note = (
        f"{count} That is over {MOST_MISSING:.0%}, so the whole graph is not judged. A longer "
        "walk, a wider window or a smaller graph would decide it."
    )
    return replace(claim, verdict=Verdict.INCONCLUSIVE, note=note)


def blind_shares(record: Record) -> Floats:
    """The (block, head, type) shares of heads that ignore the words: the strictest on record."""
    if record.attention_blind is None:
        return record.measured("attention_null")
    return record.attention_blind


def neighbour_leads(records: Sequence[Record]) -> dict[str, Any]:
    """The evidence columns that `seeks_neighbours` and `blind_head_note` read."""
    leads = [record.measured("attention_share") - blind_shares(record) for record in records]
    return {
        "neighbour_lead": [float(np.nanmean(lead[..., 1])) for lead in leads],
        "keeps_distances": [record.attention_blind is not None for record in records],
    }


def seeks_neighbours(rows: pd.DataFrame) -> Condition:
    """The condition that neighbours get more attention than their distances would bring them."""
    return over(
        f"heads give neighbours over {SHARE_MARGIN} more than a {BLIND_HEAD} does",
        rows["neighbour_lead"],
        SHARE_MARGIN,
        name=f"the neighbours' share of attention, minus that from a {BLIND_HEAD},",
    )


def blind_head_note(rows: pd.DataFrame) -> str:
    if rows["keeps_distances"].all():
        return ""
    return (
        "In these records of an earlier release, the blind head keeps only the mass on the "
        "previous word, which is easier to beat: set `probe.adopt` to false to measure afresh."
    )

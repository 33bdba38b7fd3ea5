"""Corrects a claim for the choice of its layer, when all records share one placement of words.

That is so for imported states and for the user's own walks. If the words' fixed vectors happen to
resemble the graph in some layer, that layer looks just as good on held-out positions or on another
walk. Only another placement would expose it. So the chance level must be that of the best layer,
with the words permuted alike in all layers.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Claim, Verdict


def selection(subject: Subject) -> dict[str, Any]:
    """The evidence columns that `on_searched_layer` reads, or none if no correction is needed."""
    if not subject.searched:
        return {}
    return {
        "searched_layers": subject.alignments.shape[1],
        "held_out": bool(subject.held_out) or len(subject.clean) > 1,
        "stands_out": subject.scores.mean() > subject.single_nulls[:, 1].mean(),
    }


def on_searched_layer(claim: Claim, rows: pd.DataFrame, corrected_null: bool = False) -> Claim:
    """Add a note on how the claim's layer was chosen, and withhold a verdict that could be luck.

    A claim cannot hold at a layer whose alignment is no better than the best layer's by chance.
    Pass `corrected_null` if the claim's own test already allows for the choice of layer.
    """
    if "searched_layers" not in rows:
        return claim
    search, verdict = rows.iloc[0], claim.verdict
    data = "held-out positions" if search["held_out"] else "the data that judges it"
    note = f"Layer {rows['layer'].mode()[0]} is the best of {search['searched_layers']} on {data}"
    note += ", and chance is that of the best layer." if corrected_null else "."
    if verdict == Verdict.HOLDS and not (corrected_null or search["stands_out"]):
        verdict = Verdict.INCONCLUSIVE
        note += " Its alignment is within chance, so that choice alone could give this result."
    return replace(claim, verdict=verdict, note=f"{claim.note} {note}".strip())

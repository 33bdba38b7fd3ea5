"""Which heads an ablation switches off."""

from collections.abc import Mapping, Sequence

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError
from attention_spectra.core.record import Record


def neighbour_scores(records: Sequence[Record], placement: int) -> Floats:
    """Each head's share of type B on the other placements' walks, or with no others on its own."""
    others = [record for index, record in enumerate(records) if index != placement] or records
    return np.array([record.attention_share for record in others]).mean(axis=0)[..., 1]


def chosen_heads(
    scores: Mapping[str, Floats], counts: Sequence[int], seed: int
) -> dict[str, list[tuple[int, int]]]:
    """By condition `<kind>-<count>`: each kind's top (block, head) pairs, and as many at random."""
    shape = next(iter(scores.values())).shape
    if max(counts) > shape[0] * shape[1]:
        raise InputError(
            f"config key `extended.ablated_heads`: the model has {shape[0] * shape[1]} heads, "
            f"fewer than {max(counts)}; lower it"
        )
    chosen: dict[str, list[tuple[int, int]]] = {}
    for kind, score in {**scores, "random": np.random.default_rng(seed).random(shape)}.items():
        ranked = [divmod(int(at), shape[1]) for at in np.argsort(-score, axis=None, kind="stable")]
        chosen |= {f"{kind}-{count}": ranked[:count] for count in counts}
    return chosen

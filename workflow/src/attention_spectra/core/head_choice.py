"""Chooses the attention heads that an ablation switches off, and random ones as its control."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.interventions import Head


def top_heads(scores: Floats, count: int) -> list[Head]:
    """The `count` heads with the highest of the (block, head) `scores`, best first."""
    ranking = np.argsort(-scores, axis=None, kind="stable")
    return [divmod(int(index), scores.shape[1]) for index in ranking[:count]]


def matched_heads(heads: Sequence[Head], shape: Sequence[int], seed: int) -> list[Head]:
    """Draw as many heads from each block as `heads` has there, avoiding those where possible.

    `shape` is the model's (blocks, heads per block).
    """
    order = np.random.default_rng(seed).random(shape)
    for block, head in heads:
        order[block, head] += 1  # so that it comes after all the block's other heads
    per_block = Counter(block for block, _ in heads)
    return [
        (block, int(head))
        for block, count in per_block.items()
        for head in np.argsort(order[block])[:count]
    ]

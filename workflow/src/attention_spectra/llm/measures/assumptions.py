"""Measures on real heads the two assumptions of Theorem 1 in arXiv 2507.13540, sinks aside.

Attention is *nice* if it gives the first j of k tokens at most ψ j/k. It *reflects* a function if
its mass on each word nears, at the rate 1/√k, a share that only the query's word decides.
"""

import numpy as np
from torch import Tensor

from attention_spectra.core.arrays import Ints
from attention_spectra.llm.measures.theory import Subspace

QUERIES = 32


def query_positions(length: int, words: int) -> Ints:
    """Log-spaced positions, from ten times the number of words on, where the theory applies."""
    first = min(10 * words, length // 4) + 1
    return np.unique(np.geomspace(first, length, QUERIES).round().astype(np.int64)) - 1


def niceness(weights: Tensor, is_word: Tensor, rows: Tensor) -> Tensor:
    """The smallest ψ for `weights` (head, query, key), whose queries are the tokens `rows`.

    Only the keys where `is_word` is true count.
    """
    seen = is_word.cumsum(0).clamp(min=1)
    gathered = (weights * is_word.float()).cumsum_(-1)
    evenly = gathered[..., -1] / seen[rows]
    return gathered.div_(seen.float()).amax(-1) / evenly


def reflection(by_word: Tensor, allowed: Subspace) -> Tensor:
    """The distance of each query's attention from the nearest that the theory `allowed` its word.

    `by_word` is the attention's mass, as (head, query, word).
    """
    shares = (by_word / by_word.sum(-1, keepdim=True)).transpose(0, 1)
    return allowed.misfit(shares).norm(dim=-1).T

"""The two assumptions of the paper's Theorem 1, measured on real heads. Sinks are set aside.

Attention is *nice* if it gives the first j of k tokens at most ψ j/k. It *reflects* a function if
its mass on each word nears, at the rate 1/√k, a share that only the query's word decides.
"""

import numpy as np
from torch import Tensor

from attention_spectra.core.arrays import Ints
from attention_spectra.llm.measures.theory import Span

QUERIES = 32


def query_positions(length: int, words: int) -> Ints:
    """Log-spaced, from where the theory applies: ten times the words, if the walk allows."""
    first = min(10 * words, length // 4) + 1
    return np.unique(np.geomspace(first, length, QUERIES).round().astype(np.int64)) - 1


def niceness(weights: Tensor, ordinary: Tensor, rows: Tensor) -> Tensor:
    """The smallest ψ for `weights` (head, query, key), whose queries are the tokens `rows`."""
    seen = ordinary.cumsum(0).clamp(min=1)
    gathered = (weights * ordinary.float()).cumsum_(-1)
    evenly = gathered[..., -1] / seen[rows]
    return gathered.div_(seen.float()).amax(-1) / evenly


def reflection(by_word: Tensor, allowed: Span) -> Tensor:
    """How far each query's mass `by_word` (head, query, word) lies from the nearest mixture that
    `Theory.papers_rows` allows its word."""
    shares = (by_word / by_word.sum(-1, keepdim=True)).transpose(0, 1)
    return allowed.misfit(shares).norm(dim=-1).T

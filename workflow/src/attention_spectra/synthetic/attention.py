"""Apply the synthetic model's fixed attention map, in time linear in the walk's length.

Apart from the sink and the token itself, the weight a_kj depends on j only through j's word. So
a token needs just the running sum of each word's states up to its block, and the few tokens
before it within that block.
"""

from dataclasses import dataclass

import numpy as np

from attention_spectra.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Chunk:
    """Consecutive tokens, cut into blocks of equal length."""

    nodes: Ints  # (block, token)
    indicators: Floats  # (block, word, token)
    same_word: Floats  # (block, token): one over the occurrences so far of the token's word
    neighbours: Floats  # (block, token, word): type B's weight on each occurrence of a word
    everything: Floats  # (block, token): 1 / k
    alone: Floats  # (block, token): 1 where no neighbour has occurred yet


@dataclass(frozen=True)
class Mixture:
    """One head's map on one chunk."""

    earlier: Floats  # (block, token, word): on each word's sum over earlier blocks
    within: Floats  # (block, token, token)
    sink: float


def block_length(words: int) -> int:
    """Balances the two products of `attend` against the running sums between them."""
    return 32 if words <= 64 else 128


def cut_chunk(nodes: Ints, counts_before: Ints, adjacency: Floats) -> Chunk:
    """The last block is padded with tokens that, coming last, reach no others."""
    words, block = len(adjacency), block_length(len(adjacency))
    nodes = np.pad(nodes, (0, -len(nodes) % block))
    indicators = (nodes[:, None] == np.arange(words)).astype(np.float64)
    counts = counts_before + np.cumsum(indicators, axis=0)
    edges = adjacency[nodes]
    visible = np.einsum("kw,kw->k", edges, counts)
    positions = counts_before.sum() + np.arange(1, len(nodes) + 1)
    return Chunk(
        nodes.reshape(-1, block),
        indicators.reshape(-1, block, words).mT,
        1 / counts[np.arange(len(nodes)), nodes].reshape(-1, block),
        (edges / np.where(visible > 0, visible, 1)[:, None]).reshape(-1, block, words),
        1 / positions.reshape(-1, block),
        (visible == 0).astype(np.float64).reshape(-1, block),
    )


def mix(chunk: Chunk, rho: tuple[float, ...], residual: bool) -> Mixture:
    same, neighbour, everything, sink = rho
    by_word = neighbour * chunk.neighbours + everything * chunk.everything[..., None]
    blocks, tokens = np.arange(len(chunk.nodes))[:, None], np.arange(chunk.nodes.shape[1])
    by_word[blocks, tokens, chunk.nodes] += same * chunk.same_word
    within = (by_word @ chunk.indicators) * np.tri(chunk.nodes.shape[1])
    within[blocks, tokens, tokens] += neighbour * chunk.alone + residual
    return Mixture(by_word, within, sink)


def attend(chunk: Chunk, mixture: Mixture, states: Floats, sums: Floats, first: Floats) -> Floats:
    """u_k = Σ_j a_kj v_j for `states` (block, token, dimension), where `first` is v_1.

    `sums` (word, dimension) holds each word's total before this chunk, and is brought up to date.
    """
    running = chunk.indicators @ states  # (block, word, dimension)
    for total in running:  # far quicker than a cumulative sum along the first axis
        total[:], sums[:] = sums.copy(), sums + total
    attended = mixture.within @ states
    attended += mixture.earlier @ running
    attended += mixture.sink * first
    return attended

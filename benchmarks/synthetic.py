"""The synthetic model, and the same layers through a dense attention matrix."""

from typing import Any

import numpy as np

from attention_spectra import load_graph, random_walk, simulate
from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.synthetic.settings import DEFAULT_WEIGHTS
from benchmarks.harness import Work

GRAPH = load_graph("grid-4x4")
LAYERS, DIMENSION = 8, 64
LONGEST_WALK = 1_000_000


def _walk(tokens: int) -> Ints:
    """Shorter walks are the beginning of longer ones."""
    return random_walk(GRAPH, LONGEST_WALK, seed=0)[:tokens].copy()


def _compared(tokens: int) -> Ints:
    return np.linspace(0, tokens - 1, 200).astype(int)


def ours(tokens: int, compared_tokens: int) -> Work:
    walk, positions = _walk(tokens), _compared(compared_tokens)

    def run() -> Any:
        return simulate(
            GRAPH,
            walk,
            layers=LAYERS,
            dimension=DIMENSION,
            sample_layers=range(LAYERS + 1),
            sample_positions=positions,
        )

    return Work(run, lambda record: {"states": record.sample_states})


def dense(tokens: int) -> Work:
    walk, positions = _walk(tokens), _compared(tokens)
    same_word, neighbour, everything, sink = DEFAULT_WEIGHTS

    def run() -> Floats:
        # A weight depends on the key only through its word, so one look-up builds the matrix.
        own, edges = np.eye(len(GRAPH.words))[walk], GRAPH.adjacency[walk]
        counts = own.cumsum(axis=0)
        by_word = everything / np.arange(1, tokens + 1)[:, None]
        for weight, kind in ((same_word, own), (neighbour, edges)):
            visible = (kind * counts).sum(axis=1, keepdims=True)
            by_word = by_word + weight * kind / np.where(visible > 0, visible, 1)
        attention = np.tril(by_word.take(walk, axis=1))
        attention[np.diag_indices(tokens)] += neighbour * (visible[:, 0] == 0)
        attention[:, 0] += sink
        states = [np.random.default_rng(0).standard_normal((len(GRAPH.words), DIMENSION))[walk]]
        for _ in range(LAYERS):
            states.append(attention @ states[-1])
        return np.stack([layer[positions] for layer in states])

    return Work(run, lambda states: {"states": states})

"""Fits own-word states by each word's own code plus its neighbours' codes.

The fit is U + P V, over placements of the words. P is one step of the walk. U has a row for each
word, its own code, and V a row for its code as a neighbour. If V points along U, the model adds
neighbours, which is a low-pass filter. If it points against U, it subtracts them. If it is at right
angles, neighbours are written into other features, and power rises at both ends of the spectrum.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.own_words import pooled_tokens, word_classes


@dataclass(frozen=True)
class Placed:
    """One placement's own-word states, less what their regression could not estimate."""

    states: Floats  # (node, dimension), in the model's own coordinates
    words: Ints  # the index of the word on each node, which is the same in every placement
    estimable: Floats  # (node, node): the projection that removes the rest

    def regressors(self, graph: Graph, hops: int) -> Floats:
        """As (node, hop and word): how much of each word is reached in 0, 1, … `hops` steps."""
        on_nodes = np.eye(len(self.words))[self.words]
        reached = [np.linalg.matrix_power(graph.transitions, hop) for hop in range(hops + 1)]
        return self.estimable @ np.hstack([weights @ on_nodes for weights in reached])


def placed_states(record: Record, states: Floats) -> Placed:
    """The last window's (node, dimension) own-word `states` of a record that has full width."""
    tokens = pooled_tokens(record, -1)
    classes = word_classes(tokens.current.ravel(), tokens.previous.ravel(), tokens.words)
    is_same_class = classes[:, None] == classes
    estimable = np.eye(len(classes)) - is_same_class / is_same_class.sum(axis=1)
    ranks = np.argsort(np.argsort(record.words))
    return Placed(estimable @ np.nan_to_num(states), ranks, estimable)


def fitted_codes(placements: Sequence[Placed], graph: Graph, hops: int = 1) -> Floats:
    """The least-squares codes as (hop, word, dimension): U, V and so on."""
    regressors = np.vstack([placed.regressors(graph, hops) for placed in placements])
    states = np.vstack([placed.states for placed in placements])
    codes = np.linalg.lstsq(regressors, states, rcond=1e-6)[0]
    return codes.reshape(hops + 1, len(graph.words), -1)


def held_out_states(placements: Sequence[Placed], graph: Graph, hops: int) -> list[Floats]:
    """Each placement's states, as the codes that were fitted to the others predict them."""
    predictions = []
    for index, placed in enumerate(placements):
        others = [*placements[:index], *placements[index + 1 :]] or placements
        codes = np.vstack(list(fitted_codes(others, graph, hops)))
        predictions.append(placed.regressors(graph, hops) @ codes)
    return predictions


def held_out_fits(placements: Sequence[Placed], graph: Graph, hops: int) -> Floats:
    """The R² of `held_out_states`, for each placement."""
    pairs = zip(placements, held_out_states(placements, graph, hops), strict=True)
    return np.array(
        [
            1 - ((placed.states - fit) ** 2).sum() / ((placed.states**2).sum() or np.nan)
            for placed, fit in pairs
        ]
    )


def code_cosine(placements: Sequence[Placed], graph: Graph) -> float:
    """The cosine of U and V, or NaN if either cannot be told from noise.

    Each product takes one factor from each half of the placements, since the errors of a single fit
    would lengthen both codes, and turn them against each other.
    """
    if len(placements) < 2:
        return np.nan
    first, second = (fitted_codes(placements[half::2], graph) for half in (0, 1))
    products = np.einsum("awd,bwd->ab", first, second)
    if (np.diag(products) <= 0).any():
        return np.nan
    return float((products[0, 1] + products[1, 0]) / 2 / np.sqrt(np.diag(products).prod()))

"""The losses of two simple learners on a walk, against which a trained model's loss is held.

Each is the mean, over a walk's steps, of −log of the probability that the learner gave to the step.
"""

from itertools import pairwise

import numpy as np

from attention_spectra.core.arrays import Bools, Floats, Ints
from attention_spectra.training.data import FEWEST_EDGES, MOST_EDGES, NODES, PAIRS

PSEUDO_COUNT = 0.1
EDGE_CHANCE = (FEWEST_EDGES + MOST_EDGES) / 2 / len(PAIRS[0])


def bigram_loss(walk: Ints, loops: float) -> float:
    """A learner that counts which word followed which. It knows whether a word can repeat."""
    counts = np.full((NODES, NODES), PSEUDO_COUNT)
    if not loops:
        np.fill_diagonal(counts, 0)
    losses = []
    for current, following in pairwise(walk):
        losses.append(-np.log(counts[current, following] / counts[current].sum()))
        counts[current, following] += 1
    return float(np.mean(losses))


def bayes_loss(walk: Ints, loops: float) -> float:
    """A nearly Bayesian learner: it knows the density of edges, and weighs each by itself."""
    prior = np.full((NODES, NODES), EDGE_CHANCE)
    np.fill_diagonal(prior, loops)
    is_seen, departures, losses = np.zeros((NODES, NODES), bool), np.zeros(NODES), []
    for current, following in pairwise(walk):
        chances = _edge_chances(current, prior[current], is_seen, departures)
        losses.append(-np.log(chances[following] / chances.sum()))
        is_seen[current, following] = is_seen[following, current] = True
        departures[current] += 1
    return float(np.mean(losses))


def _edge_chances(node: int, prior: Floats, is_seen: Bools, departures: Floats) -> Floats:
    """The posterior chance of each of a node's edges, given that no walk has taken the unseen."""
    known_degrees = np.maximum(is_seen.sum(axis=1), 1)
    # Had a node one more edge, this is the chance that all departures from it would miss that.
    missed_from = (known_degrees / (known_degrees + 1)) ** departures
    missed = missed_from[node] * np.where(np.arange(NODES) == node, 1, missed_from)
    return np.where(is_seen[node], 1, prior * missed / (prior * missed + 1 - prior))

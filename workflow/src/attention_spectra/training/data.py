"""The training data: walks, each on a new random graph of the same 16 words."""

import numpy as np
from numpy.random import Generator
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import pdist

from attention_spectra.core.arrays import Bools, Ints

NODES = 16
FEWEST_EDGES, MOST_EDGES = 20, 32  # the 4 × 4 grid, on which the models are tested, has 24
PAIRS = np.triu_indices(NODES, 1)


def random_graph(rng: Generator, family: str, loops: float) -> Bools:
    """A connected graph: the shortest spanning tree, and the shortest other edges.

    The lengths are independent if `family` is "random", and distances in a square if it is
    "geometric". `loops` is each node's chance of an edge to itself.
    """
    if family == "geometric":
        pair_lengths = pdist(rng.random((NODES, 2)))
    else:
        pair_lengths = rng.random(len(PAIRS[0]))
    lengths = np.zeros((NODES, NODES))
    lengths[PAIRS] = pair_lengths
    is_in_tree = minimum_spanning_tree(lengths).toarray()[PAIRS] > 0
    tree_first = np.argsort(np.where(is_in_tree, 0, pair_lengths))
    chosen = tree_first[: rng.integers(FEWEST_EDGES, MOST_EDGES + 1)]
    edges = np.diag(rng.random(NODES) < loops)
    edges[PAIRS[0][chosen], PAIRS[1][chosen]] = True
    return np.asarray(edges | edges.T)


def walks_on_new_graphs(rng: Generator, count: int, length: int, family: str, loops: float) -> Ints:
    """As (walk, position): a walk on each of `count` new graphs, from a uniformly drawn node."""
    edges = np.stack([random_graph(rng, family, loops) for _ in range(count)])
    thresholds = edges.cumsum(axis=-1) / edges.sum(axis=-1, keepdims=True)
    walks = np.empty((count, length), np.int64)
    walks[:, 0] = rng.integers(NODES, size=count)
    for position in range(1, length):
        of_current_node = thresholds[np.arange(count), walks[:, position - 1]]
        walks[:, position] = (rng.random((count, 1)) < of_current_node).argmax(axis=1)
    return walks

"""Choose windows of a walk that are wide enough to contain nearly all of a graph's nodes.

A window is a range of positions over which hidden states are averaged by word. A word that does
not occur in it has no mean, so the width follows from how long a walk takes to reach each node.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.windows import PAPER_WINDOW
from attention_spectra.graphs.graph import Graph

TOLERATED_MISSING_SHARE = 0.05  # of the nodes, in a window of the usual width
MAX_WIDTH = 100_000
_hitting_times_cache: dict[tuple[str, str], Floats] = {}  # by the graph's fingerprint and kind


def hitting_times(graph: Graph) -> Floats:
    """For each node, the mean number of steps to reach it from the stationary distribution."""
    if graph.directed:
        pi = graph.degrees
        fundamental = np.linalg.inv(np.eye(len(pi)) - graph.transitions + pi)
        return np.asarray(fundamental.diagonal() / pi - 1)
    root_degrees = np.sqrt(graph.degrees)
    values, vectors = np.linalg.eigh(graph.adjacency / np.outer(root_degrees, root_degrees))
    gaps = np.maximum(1 - values[:-1], 1e-15)
    total_degree = root_degrees @ root_degrees
    moves = (vectors[:, :-1] ** 2 / gaps).sum(axis=1) * total_degree / root_degrees**2
    return np.asarray(moves * _steps_per_move(graph))


def missing_share(graph: Graph, widths: ArrayLike) -> Floats:
    """The expected share of the nodes that a window of each of these widths misses.

    The time to reach a node is approximated as exponential, with its hitting time as the mean.
    """
    key = (graph.fingerprint, graph.kind)
    if key not in _hitting_times_cache:
        _hitting_times_cache[key] = hitting_times(graph)
    return np.exp(-np.asarray(widths)[..., None] / _hitting_times_cache[key]).mean(axis=-1)


def wanted_width(graph: Graph, length: int) -> int:
    """The width that a window should have, in a walk of `length` words on this graph.

    Usually that is the paper's 200 words, or more if some word is rare, up to half the walk. If
    such a window would miss many nodes, as on a long path or behind a bottleneck, it is the width
    at which 19 windows in 20 contain every node. That width can exceed `length`.
    """
    words, degrees = len(graph.words), graph.degrees
    moves_for_rarest = math.ceil(math.log(20 * words) * degrees.sum() / degrees.min())
    usual = max(PAPER_WINDOW, moves_for_rarest * _steps_per_move(graph))
    usual = min(usual, max(length // 2, words))
    if missing_share(graph, usual) <= TOLERATED_MISSING_SHARE:
        return usual
    widths = np.geomspace(1, MAX_WIDTH, 200).round()
    missing_nodes = missing_share(graph, widths) * words
    return int(widths[missing_nodes <= 1 / 20].min(initial=MAX_WIDTH))


def context_windows(length: int, graph: Graph, count: int = 8, width: int | None = None) -> Ints:
    """Up to `count` windows of a walk of `length` words, as (window, 2) starts and stops.

    A walk opens by listing every word. The stops are log-spaced from the end of that list to the
    end of the walk. By default, the width is `wanted_width`, but at most half the walk.
    """
    words = len(graph.words)
    if width is None:
        width = min(wanted_width(graph, length), max(length // 2, words))
    stops = np.unique(np.geomspace(length, min(words, length), count).round().astype(np.int64))
    return np.column_stack([np.maximum(stops - width, 0), stops])


def _steps_per_move(graph: Graph) -> int:
    """A lazy walk moves at every second step. A non-backtracking one is timed as a simple one."""
    return 2 if graph.kind == "lazy" else 1

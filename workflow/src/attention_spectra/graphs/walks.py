"""Draw random walks on a graph.

Stored records are keyed by their walks, so a seed must give the same walk in every release. That
fixes which random numbers are drawn, in which order, and how each one selects a node.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph

LONGEST_WALK = 10_000_000
_STEPS_PER_BLOCK = 65_536  # random numbers are drawn in blocks, to bound memory
_MAX_CACHED_THRESHOLDS = 2_000_000  # a non-backtracking walk has a distribution for every edge

# A distribution over nodes, as (thresholds, nodes). A uniform draw from [0, 1) selects
# `nodes[bisect_right(thresholds, draw)]`. On one number, lists are much faster than arrays.
_Distribution = tuple[list[float], list[int]]


def random_walk(
    graph: Graph, length: int, seed: int, noise: float = 0.0, kind: str | None = None
) -> Ints:
    """List the c words in order, draw one from the stationary distribution, and walk on from it.

    Args:
        graph: From `load_graph`. A step from x goes to y with probability A_xy / Σ_z A_xz, where
            A is the adjacency matrix.
        length: The number of words, the opening list included.
        seed: With one seed, a longer walk continues a shorter one.
        noise: The probability at each step of jumping to a uniformly drawn word instead.
        kind: "simple"; "lazy", which stays where it is half of the time; or "non-backtracking",
            which steps straight back only from a dead end. By default `graph.kind`.

    Returns:
        `length` indices into `graph.words`.

    Example:
        >>> random_walk(load_graph("ring-4"), 100, seed=0)[:4]
        array([0, 1, 2, 3])
    """
    if kind not in (None, graph.kind):
        graph = replace(graph, kind=str(kind))
    return random_walks(graph, length, [seed], noise)[0]


def random_walks(graph: Graph, length: int, seeds: Sequence[int], noise: float = 0.0) -> Ints:
    """The `random_walk` of each seed, as (walk, position). They share the cost of setting up."""
    words = len(graph.words)
    _check_walk_arguments(words, length, seeds, noise)
    walker = _Walker(graph, _distribution)
    stationary = _distribution(graph.degrees)
    walks = np.empty((len(seeds), length), dtype=np.int64)
    walks[:, :words] = np.arange(words)
    for walk, seed in zip(walks, seeds, strict=True):
        blocks = _draws_and_jumps(np.random.default_rng(seed), length - words, noise)
        nodes = walker.walk(stationary, None, chain.from_iterable(blocks))
        walk[words:] = np.fromiter(nodes, dtype=np.int64)
    return walks


def walk_from(
    graph: Graph, start: int | Ints, length: int, pairs: bool, rng: np.random.Generator
) -> Ints:
    """A walk of `length` nodes that begins at `start`, with no opening list.

    An array of starts gives one walk for each, as (walk, position). With `pairs`, every second
    node is drawn uniformly, so that the walk is a series of independent edges. The walks and the
    final state of `rng` are those of one call of `rng.choice` for each step.
    """
    walker = _Walker(graph, _distribution_as_in_choice)
    starts = np.ravel(start).tolist()
    walks = np.empty((len(starts), length), dtype=np.int64)
    for walk, first in zip(walks, starts, strict=True):
        if pairs:
            nodes = walker.independent_edges(first, length - 1, rng)
        else:
            steps = zip(rng.random(length - 1).tolist(), repeat(False))
            nodes = walker.walk(walker.next_from(first), first, steps)
        walk[0] = first
        walk[1:] = np.fromiter(nodes, dtype=np.int64)
    return walks.reshape(*np.shape(start), length)


def shuffled(walk: Ints, words: int, seed: int) -> Ints:
    """The walk with everything after its opening list of `words` words in random order.

    Each word occurs as often as before, but the order says nothing about the edges.
    """
    return np.concatenate([walk[:words], np.random.default_rng(seed).permutation(walk[words:])])


def _check_walk_arguments(words: int, length: int, seeds: Sequence[int], noise: float) -> None:
    if not isinstance(length, int | np.integer) or not words <= length <= LONGEST_WALK:
        raise InputError(
            f"length: {length!r} is not allowed; a walk opens with all {words} words, so give a "
            f"whole number from {words} to {LONGEST_WALK:,}"
        )
    if not 0 <= noise <= 1:
        raise InputError(f"noise: {noise!r} is not a probability; give a number from 0 to 1")
    for seed in seeds:
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed: {seed!r} is not allowed; give a whole number, at least 0")


def _draws_and_jumps(
    rng: np.random.Generator, steps: int, noise: float
) -> Iterator[Iterable[tuple[float, bool]]]:
    """Blocks of steps. A step has a uniform draw, and whether noise makes the next step a jump."""
    for start in range(0, steps, _STEPS_PER_BLOCK):
        draws = rng.random((min(_STEPS_PER_BLOCK, steps - start), 2))
        yield zip(draws[:, 0].tolist(), (draws[:, 1] < noise).tolist(), strict=True)


def _distribution(weights: Floats) -> _Distribution:
    """The distribution that selects each node in proportion to its weight."""
    nodes = np.flatnonzero(weights)
    return (np.cumsum(weights[nodes])[:-1] / weights.sum()).tolist(), nodes.tolist()


def _distribution_as_in_choice(weights: Floats) -> _Distribution:
    """Like `_distribution`, with thresholds rounded exactly as `Generator.choice` rounds them."""
    nodes = np.flatnonzero(weights)
    cumulative = np.cumsum(weights[nodes] / weights.sum())
    return (cumulative[:-1] / cumulative[-1]).tolist(), nodes.tolist()


def _step_weights(graph: Graph, node: int, previous: int | None) -> Floats:
    """The weight of each next node, for a walk that is at `node` and came from `previous`."""
    weights = graph.adjacency[node].copy()
    if graph.kind == "lazy":
        weights[node] += weights.sum()
    elif graph.kind == "non-backtracking" and previous is not None:
        weights[previous] = 0
        if not weights.any():  # a dead end, where the walk must turn back
            return graph.adjacency[node]
    return weights


class _Walker:
    """Turns random numbers into nodes. Each step's distribution is computed once, on first use."""

    def __init__(self, graph: Graph, distribution: Callable[[Floats], _Distribution]) -> None:
        self.graph = graph
        self.uniform = distribution(np.ones(len(graph.words)))

        @lru_cache(_MAX_CACHED_THRESHOLDS // len(graph.words))
        def next_from(node: int, previous: int | None = None) -> _Distribution:
            return distribution(_step_weights(graph, node, previous))

        self.next_from = next_from

    def walk(
        self, first: _Distribution, previous: int | None, steps: Iterable[tuple[float, bool]]
    ) -> Iterator[int]:
        """Yield a node for each (draw, jump) in `steps`. After a jump, the next node is uniform.

        The first node is drawn from `first`, and `previous` is the node before it, if any.
        """
        next_from, uniform = self.next_from, self.uniform
        avoids_previous = self.graph.kind == "non-backtracking"
        thresholds, nodes = first
        for draw, jump in steps:
            node = nodes[bisect_right(thresholds, draw)]
            yield node
            if jump:
                thresholds, nodes = uniform
                previous = None
            elif avoids_previous:
                thresholds, nodes = next_from(node, previous)
                previous = node
            else:
                thresholds, nodes = next_from(node)

    def independent_edges(self, node: int, count: int, rng: np.random.Generator) -> Iterator[int]:
        """Yield `count` nodes to follow `node`: in turn a step along an edge and a uniform node."""
        words = len(self.graph.words)
        # Floats and integers alternate in the random stream, so they cannot be drawn in blocks.
        for index in range(count):
            if index % 2 == 0:
                thresholds, nodes = self.next_from(node)
                node = nodes[bisect_right(thresholds, rng.random())]
            else:
                node = int(rng.integers(words))
            yield node

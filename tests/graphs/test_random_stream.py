"""A seed's walks never change, because stored records are keyed by them."""

from dataclasses import replace

import numpy as np
import pytest

from attention_spectra import load_graph, random_walk
from attention_spectra.graphs import walks
from attention_spectra.graphs.graph import KINDS, Graph
from attention_spectra.graphs.walks import random_walks, walk_from

GRAPHS = {
    "grid": load_graph("grid-3x4"),
    "dead end": Graph("abcd", [[0, 1, 3, 0], [1, 0, 0.1, 2], [3, 0.1, 0, 0], [0, 2, 0, 0]]),
    "directed": Graph("abcd", [[0, 2, 1, 0], [0, 0, 1, 3], [1, 0, 0, 1], [1, 0, 4, 0]]),
    "self-loops": Graph("abc", [[0.7, 1, 0], [1, 0, 2], [0, 2, 0.3]]),
}


@pytest.fixture(params=[(name, kind) for name in GRAPHS for kind in KINDS], ids=", ".join)
def graph(request):
    name, kind = request.param
    return replace(GRAPHS[name], kind=kind)


def step_probabilities(graph, node, previous):
    weights = graph.transitions[node]
    if graph.kind == "non-backtracking":
        onward = np.where(np.arange(len(weights)) == previous, 0, weights)
        if onward.any():
            return onward / onward.sum()
    return weights


def slow_walk_from(graph, start, length, pairs, rng):
    walk, previous = [start], None
    for position in range(1, length):
        if pairs and position % 2 == 0:
            walk.append(rng.choice(len(graph.words)))
        else:
            probabilities = step_probabilities(graph, walk[-1], previous)
            walk.append(rng.choice(len(graph.words), p=probabilities))
        if not pairs:
            previous = walk[-2]
    return walk


def slow_random_walk(graph, length, seed, noise):
    rng, words = np.random.default_rng(seed), len(graph.words)
    walk, previous = list(range(words)), None
    probabilities = graph.degrees / graph.degrees.sum()
    while len(walk) < length:
        node = rng.choice(words, p=probabilities)
        walk.append(node)
        if rng.random() < noise:
            probabilities, previous = np.full(words, 1 / words), None
        else:
            probabilities, previous = step_probabilities(graph, node, previous), node
    return walk


@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("length", [1, 2, 3, 100, 101])
def test_walks_from_given_starts_use_the_generator_as_a_plain_loop_does(graph, pairs, length):
    starts, fast, slow = np.array([2, 0, 1]), np.random.default_rng(5), np.random.default_rng(5)
    expected = [slow_walk_from(graph, start, length, pairs, slow) for start in starts]
    assert walk_from(graph, starts, length, pairs, fast).tolist() == expected
    assert fast.bit_generator.state == slow.bit_generator.state
    expected = slow_walk_from(graph, 1, length, pairs, slow)
    assert walk_from(graph, 1, length, pairs, fast).tolist() == expected


@pytest.mark.parametrize("noise", [0, 0.3, 1])
def test_random_walks_are_those_of_a_plain_loop(graph, noise, monkeypatch):
    monkeypatch.setattr(walks, "_STEPS_PER_BLOCK", 7)
    expected = [slow_random_walk(graph, 150, seed, noise) for seed in (3, 4)]
    assert random_walks(graph, 150, [3, 4], noise).tolist() == expected
    assert random_walk(graph, 150, 4, noise).tolist() == expected[1]


def test_a_walk_may_end_with_its_opening_list():
    assert random_walk(GRAPHS["directed"], 4, seed=0).tolist() == [0, 1, 2, 3]

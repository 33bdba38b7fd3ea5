"""Directed graphs and the kinds of walk, against their definitions and Monte Carlo."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from subjects import synthetic_subject

from attention_spectra import InputError, load_graph, random_walk, spectrum
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.coverage import hitting_times
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import walk_from
from attention_spectra.metrics.arrows import inseparable, lost_to_previous_word
from attention_spectra.metrics.frames import explorer_table
from attention_spectra.metrics.layouts import graph_rows
from attention_spectra.metrics.predictions import chance_accuracy
from attention_spectra.report.explorer import explorer_frames
from attention_spectra.synthetic.controls import bigram_predictions

CHAIN = Graph("abcd", [[0, 2, 1, 0], [0, 0, 1, 3], [1, 0, 0, 1], [1, 0, 4, 0]])
PAW = Graph("abcd", [[0, 1, 3, 0], [1, 0, 0.5, 2], [3, 0.5, 0, 0], [0, 2, 0, 0]])
ONE_WAY_RING = Graph("abcdefg", np.roll(np.eye(7), 1, axis=1))


def shares(counts):
    return counts / counts.sum(axis=-1, keepdims=True)


def stationary(graph):
    return np.linalg.matrix_power(graph.transitions, 1000)[0]


def drawn(graph, kind):
    return random_walk(graph, 40_000, 0, kind=kind)[4:]


def started(graph, kind):
    return walk_from(replace(graph, kind=kind), 0, 8000, False, np.random.default_rng(0))


@pytest.mark.parametrize("walker", [drawn, started])
@pytest.mark.parametrize("graph", [CHAIN, PAW])
@pytest.mark.parametrize(("kind", "stays"), [("simple", 0), ("lazy", 0.5)])
def test_steps_follow_the_transitions(walker, graph, kind, stays):
    law = stays * np.eye(4) + (1 - stays) * shares(graph.adjacency)
    np.testing.assert_allclose(replace(graph, kind=kind).transitions, law)
    walk, counts = walker(graph, kind), np.zeros((4, 4))
    np.add.at(counts, (walk[:-1], walk[1:]), 1)
    np.testing.assert_allclose(shares(counts), law, atol=0.04)
    assert not counts[law == 0].any()


@pytest.mark.parametrize("walker", [drawn, started])
@pytest.mark.parametrize("graph", [CHAIN, PAW])
def test_only_a_dead_end_turns_a_non_backtracking_walk_back(walker, graph):
    walk, counts = walker(graph, "non-backtracking"), np.zeros((4, 4, 4))
    np.add.at(counts, (walk[:-2], walk[1:-1], walk[2:]), 1)
    for previous, node in np.argwhere(counts.sum(axis=-1) > 0):
        onward = graph.adjacency[node] * (np.arange(4) != previous)
        law = shares(onward if onward.any() else graph.adjacency[node])
        seen = counts[previous, node]
        np.testing.assert_allclose(shares(seen), law, atol=2 / np.sqrt(seen.sum()))
        assert not seen[law == 0].any()


def test_a_kind_is_checked_and_stored(tmp_path):
    with pytest.raises(InputError, match="kind: 'lasy' is unknown; give one of simple, lazy"):
        random_walk(PAW, 10, 0, kind="lasy")
    save(tmp_path / "graph.npz", load_graph("ring-5", kind="lazy"))
    lazy = load(tmp_path / "graph.npz", Graph)
    np.testing.assert_array_equal(random_walk(lazy, 50, 0), random_walk(lazy, 50, 0, kind="lazy"))
    assert chance_accuracy(lazy) == pytest.approx(3 / 5)


def test_a_chain_has_the_modes_of_its_symmetrised_flow():
    pi = stationary(CHAIN)
    flow = pi[:, None] * CHAIN.transitions
    found, expected = spectrum(CHAIN), spectrum(Graph("abcd", flow + flow.T))
    np.testing.assert_allclose(found.pi, pi)
    np.testing.assert_allclose(found.eigenvalues, expected.eigenvalues)
    np.testing.assert_allclose(found.eigenvectors, expected.eigenvectors, atol=1e-9)


@pytest.mark.parametrize("graph", [CHAIN, PAW])
@pytest.mark.parametrize("kind", ["simple", "lazy"])
def test_hitting_times_solve_the_first_step_equations(graph, kind):
    graph = replace(graph, kind=kind)
    for node, found in enumerate(hitting_times(graph)):
        rest = np.arange(4) != node
        steps = np.linalg.solve(np.eye(3) - graph.transitions[rest][:, rest], np.ones(3))
        assert found == pytest.approx(stationary(graph)[rest] @ steps)


def test_accuracy_follows_the_arrows():
    assert chance_accuracy(ONE_WAY_RING) == pytest.approx(1 / 7)
    walk = random_walk(ONE_WAY_RING, 60, 0)
    assert bigram_predictions(ONE_WAY_RING, walk)[0][-1] == 1
    assert bigram_predictions(ONE_WAY_RING, walk[::-1])[0][-1] == 0


@pytest.mark.parametrize("nodes", [6, 12, 24])
def test_a_kautz_graph_is_a_line_graph_of_the_complete_one(nodes):
    expected = nx.complete_graph(3, nx.DiGraph)
    while len(expected) < nodes:
        expected = nx.line_graph(expected)
    assert nx.is_isomorphic(nx.DiGraph(load_graph(f"kautz-{nodes}").adjacency), expected)
    with pytest.raises(InputError, match="6, 12, 24"):
        load_graph(f"kautz-{nodes + 3}")


def test_every_arrow_is_drawn_from_its_source():
    layout = np.arange(8.0).reshape(4, 2) / 2
    rows = graph_rows("", CHAIN, layout, CHAIN.words, np.zeros(4)).query("mark != 'node'")
    assert set(zip(rows["mark"], rows["x"], rows["x_end"], strict=True)) == {
        *(("arrow", *ends) for ends in [(0, 1), (1, 2), (1, 3), (3, 0)]),
        *(("edge", *ends) for ends in [(0, 2), (2, 3)]),
    }
    table = explorer_table(synthetic_subject(ONE_WAY_RING, placements=1, length=60))
    assert explorer_frames("", table)["edgeCount"] == 7


@pytest.mark.parametrize(
    ("graph", "lost"),
    [
        *((load_graph(name), False) for name in ("grid-4x4", "tree-15", "ring-9")),
        (load_graph("grid-4x4", kind="non-backtracking"), False),
        (replace(ONE_WAY_RING, kind="lazy"), False),
        (load_graph("ring-8", kind="non-backtracking"), True),
        (load_graph("kautz-12"), True),
        (ONE_WAY_RING, True),
    ],
)
def test_own_words_are_not_judged_where_the_previous_word_gives_them_away(graph, lost):
    subject = synthetic_subject(graph, placements=1, length=400, layers=1)
    assert bool(inseparable(pd.DataFrame([lost_to_previous_word(subject)]))) == lost

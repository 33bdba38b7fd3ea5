import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.families import family_graph
from attention_spectra.graphs.family_names import (
    FAMILY_EXAMPLES,
    MOST_NODES,
    node_count,
    parse_family,
)
from attention_spectra.graphs.nouns import NOUNS


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("grid-3x5", nx.grid_2d_graph(3, 5)),
        ("grid-1x4", nx.path_graph(4)),
        ("torus-3x4", nx.grid_2d_graph(3, 4, periodic=True)),
        ("ring-7", nx.cycle_graph(7)),
        ("path-6", nx.path_graph(6)),
        ("honeycomb-1x1", nx.cycle_graph(6)),
        ("honeycomb-3x3", nx.hexagonal_lattice_graph(3, 3)),
        ("honeycomb-2x4", nx.hexagonal_lattice_graph(2, 4)),
        ("tree-12", nx.full_rary_tree(2, 12)),
        ("tree-13-3", nx.balanced_tree(3, 2)),
        ("complete-5", nx.complete_graph(5)),
        ("star-6", nx.star_graph(5)),
        ("lollipop-4x3", nx.lollipop_graph(4, 3)),
        ("barbell-4x2", nx.barbell_graph(4, 2)),
        ("barbell-3x0", nx.barbell_graph(3, 0)),
    ],
)
def test_families_match_networkx(name, expected):
    graph = family_graph(name)
    assert nx.is_isomorphic(nx.from_numpy_array(graph.adjacency), expected)
    assert node_count(name) == len(expected)
    assert graph.words == NOUNS[: len(expected)]


def test_the_published_grid_is_numbered_row_by_row():
    graph = family_graph("grid-4x4")
    assert " ".join(graph.words) == (
        "apple bird car egg house milk plane opera box sand sun mango rock math code phone"
    )
    assert np.flatnonzero(family_graph("grid-2x3").adjacency[1]).tolist() == [0, 2, 4]


def test_random_graphs_are_sparse_and_irregular_at_every_size():
    for nodes in [*range(3, 40), MOST_NODES]:
        degrees = family_graph(f"random-{nodes}-{nodes}").degrees
        assert degrees.mean() < 3.5
        assert degrees.min() < degrees.max()


def test_a_random_graph_depends_on_its_seed_alone():
    assert family_graph("random-20").fingerprint == "953b540e8f9992b2"
    assert family_graph("random-20-0").fingerprint == "953b540e8f9992b2"
    assert family_graph("random-20-1").fingerprint != "953b540e8f9992b2"


@pytest.mark.parametrize("name", ["grid-4x4.csv", "ring-road", "data/grid-4x4", "gird-4x4", ""])
def test_other_names_are_no_family(name):
    assert parse_family(name) is None


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("grid", "grid-4x4"),
        ("grid-16", "grid-4x4"),
        ("grid_4x4", "grid-4x4"),
        ("ring-4x4", "ring-10"),
        ("ring--3", "ring-10"),
        ("ring-2", "2 nodes"),
        ("torus-2x5", "3 or more"),
        ("tree-9-1", "2 or more"),
        ("grid-100x100", "10000 nodes"),
    ],
)
def test_a_wrong_size_gets_the_right_spelling(name, message):
    with pytest.raises(InputError, match=message):
        parse_family(name)


def test_the_examples_and_capitals_are_accepted():
    assert all(parse_family(name) for name in FAMILY_EXAMPLES.split(", "))
    assert parse_family("Grid-4×5") == ("grid", (4, 5))


def test_nouns_are_distinct_lower_case_words():
    assert len(set(NOUNS)) == len(NOUNS) >= 1200
    assert all(noun.isascii() and noun.isalpha() and noun.islower() for noun in NOUNS)


def test_reading_a_name_needs_no_numpy():
    code = "import sys, attention_spectra.graphs.family_names; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0

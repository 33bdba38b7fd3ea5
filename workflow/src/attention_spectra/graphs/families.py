"""Build the graphs that have a built-in name, such as `grid-4x4` or `ring-10`.

The edges are written out here, not taken from networkx, so that no release of a library can
renumber the nodes and thereby change the walks.
"""

from collections.abc import Callable
from itertools import combinations, count, pairwise

import numpy as np

from attention_spectra.core.seeds import derive_seed
from attention_spectra.graphs.family_names import node_count, require_family
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS

Edges = list[tuple[int, int]]


def family_graph(name: str, kind: str = "simple") -> Graph:
    """The graph that a name such as `grid-4x4` stands for, with the first nouns as its words."""
    family, numbers = require_family(name)
    nodes = node_count(name)
    sources, targets = np.array(_EDGES[family](*numbers)).T
    adjacency = np.zeros((nodes, nodes))
    adjacency[sources, targets] = 1
    if family != "kautz":  # the only directed family
        adjacency[targets, sources] = 1
    return Graph(NOUNS[:nodes], adjacency, kind)


def _path(nodes: int) -> Edges:
    return list(pairwise(range(nodes)))


def _ring(nodes: int) -> Edges:
    return [*_path(nodes), (nodes - 1, 0)]


def _complete(nodes: int) -> Edges:
    return list(combinations(range(nodes), 2))


def _tree(nodes: int, branches: int) -> Edges:
    """A tree that is filled level by level from its root, node 0."""
    return [((child - 1) // branches, child) for child in range(1, nodes)]


def _star(nodes: int) -> Edges:
    return _tree(nodes, branches=nodes)


def _product(across: Edges, down: Edges, rows: int, columns: int) -> Edges:
    """Repeat the edges `across` in every row and `down` in every column. Nodes go row by row."""
    horizontal = [(row * columns + a, row * columns + b) for row in range(rows) for a, b in across]
    vertical = [
        (a * columns + column, b * columns + column) for column in range(columns) for a, b in down
    ]
    return horizontal + vertical


def _grid(rows: int, columns: int) -> Edges:
    return _product(_path(columns), _path(rows), rows, columns)


def _torus(rows: int, columns: int) -> Edges:
    return _product(_ring(columns), _ring(rows), rows, columns)


def _triangular(rows: int, columns: int) -> Edges:
    """A grid in which a diagonal cuts every square into two triangles."""
    corners = [row * columns + column for row in range(rows - 1) for column in range(columns - 1)]
    return _grid(rows, columns) + [(corner, corner + columns + 1) for corner in corners]


def _honeycomb(rows: int, columns: int) -> Edges:
    """Hexagons laid out like bricks: each is two steps tall, and odd columns sit a step lower."""
    sides = []
    for column in range(columns):
        for top in range(column % 2, 2 * rows, 2):
            left = [(top + step, column) for step in (0, 1, 2)]
            right = [(top + step, column + 1) for step in (2, 1, 0)]
            sides += list(pairwise([*left, *right, left[0]]))
    corners = sorted({corner for corner, _ in sides})
    node_at = {corner: node for node, corner in enumerate(corners)}
    return [(node_at[a], node_at[b]) for a, b in sides]


def _lollipop(clique: int, tail: int) -> Edges:
    """A complete graph of `clique` nodes, with a path of `tail` more nodes attached."""
    return _complete(clique) + list(pairwise(range(clique - 1, clique + tail)))


def _barbell(clique: int, bridge: int) -> Edges:
    """Two complete graphs of `clique` nodes, joined by a path through `bridge` more nodes."""
    offset = clique + bridge
    second_clique = [(offset + a, offset + b) for a, b in _complete(clique)]
    return _lollipop(clique, bridge + 1) + second_clique


def _random(nodes: int, seed: int) -> Edges:
    """A random tree with random edges added, to a mean degree of about 3.

    The random numbers are hashes, because a library's generator may change between releases.
    """
    draws = (derive_seed(seed, "random graph", nodes, draw) for draw in count())
    edges = {(next(draws) % child, child) for child in range(1, nodes)}
    # With this many edges the mean degree is not a whole number, so the graph is never regular.
    edge_count = min(3 * nodes // 2 - 1 + nodes % 2, nodes * (nodes - 1) // 2 - 1)
    while len(edges) < edge_count:
        a, b = sorted((next(draws) % nodes, next(draws) % nodes))
        if a != b:
            edges.add((a, b))
    return sorted(edges)


def _kautz(nodes: int) -> Edges:
    """The directed Kautz graph of degree 2, in the numbering of Imase and Itoh.

    Each node shares its predecessors with one other node, and its successors with another.
    """
    return [(node, (-2 * node - step) % nodes) for node in range(nodes) for step in (1, 2)]


_EDGES: dict[str, Callable[..., Edges]] = {
    "grid": _grid,
    "torus": _torus,
    "triangular": _triangular,
    "ring": _ring,
    "path": _path,
    "honeycomb": _honeycomb,
    "tree": _tree,
    "complete": _complete,
    "star": _star,
    "random": _random,
    "lollipop": _lollipop,
    "barbell": _barbell,
    "kautz": _kautz,
}

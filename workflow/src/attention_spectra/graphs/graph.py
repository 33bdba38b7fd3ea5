"""`Graph`: a connected graph with a word on each node, and the kind of random walk taken on it.

Every graph, built in or read from a file, is checked here for whether a walk can cover it.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from attention_spectra.core.arrays import Bools, Floats
from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.chains import row_shares, symmetrised_flow

KINDS = ("simple", "lazy", "non-backtracking")
_KEEP_LARGEST = '`component="largest"` (`walk.component: largest` in the config)'


@dataclass(frozen=True, eq=False)
class Graph:
    """A graph of c nodes: c distinct `words`, and c × c weights from row to column in `adjacency`.

    Walks and predictions follow the edges' directions, through `transitions` and `steps`.
    Eigenvectors, distances and drawings use the undirected weights in `flow`.
    """

    words: tuple[str, ...]
    adjacency: Floats
    kind: str = "simple"

    def __post_init__(self) -> None:
        object.__setattr__(self, "words", tuple(self.words))
        object.__setattr__(self, "adjacency", np.asarray(self.adjacency, dtype=np.float64))
        if self.kind not in KINDS:
            raise InputError(f"kind: {self.kind!r} is unknown; give one of {', '.join(KINDS)}")
        _check_words(self.words, self.adjacency)
        check_weights(self.words, self.adjacency)
        _check_connected(self.words, self.adjacency)
        if ((self.adjacency > 0) != (self.adjacency.T > 0)).any():
            _check_strongly_connected(self.words, self.adjacency)

    @cached_property
    def directed(self) -> bool:
        """Whether some edge lacks a reverse of the same weight."""
        return bool(unequal_edges(self.adjacency).any())

    @property
    def transitions(self) -> Floats:
        """The probability of a step from row to column.

        For a non-backtracking walk, which has a memory, this describes only the first step.
        """
        moves = row_shares(self.adjacency)
        return (moves + np.eye(len(moves))) / 2 if self.kind == "lazy" else moves

    @cached_property
    def steps(self) -> Bools:
        """Whether the column's word may follow the row's, and so is a right prediction."""
        return self.transitions > 0

    @cached_property
    def flow(self) -> Floats:
        """Symmetric weights: `adjacency` itself, or for a directed graph (π_x P_xy + π_y P_yx) / 2,
        where P is the transition matrix and π its stationary distribution."""
        return symmetrised_flow(row_shares(self.adjacency)) if self.directed else self.adjacency

    @property
    def degrees(self) -> Floats:
        """The row sums of `flow`, which are proportional to the walk's stationary distribution."""
        return self.flow.sum(axis=1)

    @property
    def fingerprint(self) -> str:
        """A hash of the adjacency matrix, the same whichever file or family it came from."""
        return hashlib.sha256(self.adjacency.astype("<f8").tobytes()).hexdigest()[:16]


def unequal_edges(adjacency: Floats) -> Bools:
    """Mark the pairs of nodes whose weight in one direction differs from that in the other."""
    return ~np.isclose(adjacency, adjacency.T, rtol=1e-9, atol=0)


def components(adjacency: Floats, follow_arrows: bool = False) -> list[list[int]]:
    """Return the nodes of each connected component, largest first, with ties in node order.

    With `follow_arrows` they are the strongly connected components.
    """
    arrows = nx.from_numpy_array(adjacency, create_using=nx.DiGraph)
    find = nx.strongly_connected_components if follow_arrows else nx.weakly_connected_components
    return sorted(map(sorted, find(arrows)), key=lambda nodes: (-len(nodes), nodes[0]))


def refuse_edge(words: tuple[str, ...], faulty: Bools, problem: str) -> None:
    """If the c × c mask `faulty` marks any edge, raise an error that names the first."""
    if faulty.any():
        source, target = np.argwhere(faulty)[0]
        raise InputError(f"the edge {words[source]} → {words[target]} {problem}")


def check_weights(words: tuple[str, ...], adjacency: Floats) -> None:
    """Refuse weights that are negative or not finite."""
    refuse_edge(words, ~np.isfinite(adjacency), "has no finite weight: give it a number")
    refuse_edge(words, adjacency < 0, "has a negative weight: a walk needs weights of 0 or more")


def _check_words(words: tuple[str, ...], adjacency: Floats) -> None:
    if len(words) < 2 or not adjacency.any():
        raise InputError("the graph is empty: it needs at least two nodes and an edge")
    if adjacency.shape != (len(words), len(words)):
        raise InputError(f"{len(words)} words need a square adjacency matrix of that size")
    word, count = Counter(words).most_common(1)[0]
    if count > 1:
        raise InputError(f"the word {word!r} names {count} nodes: give each node its own")


def _check_connected(words: tuple[str, ...], adjacency: Floats) -> None:
    parts = components(adjacency)
    if len(parts) == 1:
        return
    sizes = [f"{len(nodes)} (with {words[nodes[0]]!r})" for nodes in parts[:5]]
    if len(parts) > 5:
        sizes.append("…")
    raise InputError(
        f"the graph is disconnected: it has {len(parts)} components, of sizes {', '.join(sizes)}; "
        f"join them, or keep the largest by {_KEEP_LARGEST}"
    )


def _check_strongly_connected(words: tuple[str, ...], adjacency: Floats) -> None:
    largest, *others = components(adjacency, follow_arrows=True)
    if not others:
        return
    start = largest[0]
    reached = nx.descendants(nx.from_numpy_array(adjacency, create_using=nx.DiGraph), start)
    outside = sorted(node for nodes in others for node in nodes)
    faults = []
    if unreachable := [words[node] for node in outside if node not in reached]:
        faults.append(f"no walk from {words[start]!r} reaches {listed(unreachable)}")
    if dead_ends := [words[node] for node in outside if node in reached]:
        faults.append(f"no walk returns to {words[start]!r} from {listed(dead_ends)}")
    raise InputError(
        f"the directed graph is not strongly connected, since {', and '.join(faults)}: add arrows, "
        f"or keep the largest part that is ({len(largest)} of {len(words)} nodes) by "
        f"{_KEEP_LARGEST}"
    )

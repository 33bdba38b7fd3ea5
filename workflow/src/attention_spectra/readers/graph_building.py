"""Build a `Graph` from a list of edges or a matrix of weights, under the user's options.

Every graph format ends here, so they all treat directions, repeated edges and disconnected parts
in the same way.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from attention_spectra.core.arrays import Bools, Floats
from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.chains import is_stochastic, undirected_weights
from attention_spectra.graphs.family_names import MOST_NODES
from attention_spectra.graphs.graph import (
    Graph,
    check_weights,
    components,
    refuse_edge,
    unequal_edges,
)
from attention_spectra.readers.messages import adding_hint, notify, plural
from attention_spectra.readers.names import heading_words

# Headings and attribute names that probably stand for an edge's weight.
WEIGHT_WORDS = {
    *("weight", "weights", "w", "wt", "value", "strength", "count", "frequency", "freq"),
    *("gewicht", "poids", "peso"),
}
# If a walk spends less of its time at a node, that node's coordinates are rounding error.
MIN_VISIT_SHARE = 1e-12
_CHOOSE_DIRECTION = (
    "follow the arrows by `directed: true`, or read every edge as going both ways by "
    "`directed: false` (`walk.directed` in the config)"
)
_TRANSPOSE = "its columns sum to 1, but steps go from row to column, so transpose it"
_NODE_NUMBER = re.compile(r"\d+(\.\d+(e\+\d+)?)?")  # numpy.savetxt writes 2 as 2.000e+00


class Options(NamedTuple):
    """The arguments of `load_graph` that say how edges are read."""

    weight: str  # "auto", "none", or the name of a column or an attribute
    directed: bool | None  # True follows arrows, False ignores them, and None refuses them
    keep_largest: bool = False  # whether a disconnected graph is cut to its largest component


class Edge(NamedTuple):
    source: str
    target: str
    weight: float
    directed: bool | None = None  # None if the file does not say
    line: int | None = None


def check_node_count(nodes: int) -> None:
    if nodes > MOST_NODES:
        raise InputError(f"the graph has over {MOST_NODES} nodes, the limit: give a part of it")


def choose_weight(names: Sequence[str], options: Options, likely: Sequence[str] = ()) -> str | None:
    """Return which of the edges' columns or attributes, `names`, holds the weights, if any does.

    The option "auto" takes one of those that are `likely`, and prefers one called `weight`.
    """
    if options.weight == "none":
        return None
    if options.weight != "auto":
        if options.weight not in names:
            raise InputError(
                f"`weight` is {options.weight!r}, but the edges have {listed(names) or 'no names'} "
                "for their values: give `auto`, `none` or a name that they have"
            )
        return options.weight
    for name in likely:
        if heading_words(name) == ["weight"]:
            return name
    if not likely:
        return None
    notify(f"{likely[0]!r} was read as the edges' weights; `weight` names another, or `none`")
    return likely[0]


def graph_from_edges(
    edges: Iterable[Edge], options: Options, weight_name: str | None, names: Sequence[str] = ()
) -> Graph:
    """Build the graph. `weight_name` is the column or attribute from which the weights came.

    The nodes are in the order of `names`, if the file lists them. Otherwise they are in the order
    of first mention, or sorted by value if all are numbers.
    """
    hint = None
    if weight_name:
        hint = f"{weight_name!r} gives the weights, and `weight: none` ignores them"
    with adding_hint(hint, "weight"):
        words, weights, is_two_way, repeats = _tabulate(edges, options, names)
        is_listed = ~np.isnan(weights)
        is_mirrored = is_two_way.T & ~is_listed
        graph = _build(words, np.nan_to_num(np.where(is_mirrored, weights.T, weights)), options)
    if repeats:
        notify(f"{repeats} repeated {plural('edge', repeats)} counted once")
    if is_mirrored.any():
        _notify_mirrored(is_listed, options, lists_nodes=bool(names))
    return graph


def graph_from_matrix(words: Sequence[str], weights: Floats, options: Options) -> Graph:
    """Build the graph whose edge from node i to node j has the weight `weights[i, j]`."""
    choose_weight([], options)  # a matrix has no named columns, so this refuses any name
    if options.weight == "none":
        weights = np.abs(np.sign(weights))
    return _build(words, weights, options)


def _tabulate(
    edges: Iterable[Edge], options: Options, names: Sequence[str]
) -> tuple[list[str], Floats, Bools, int]:
    """Return the nodes, the weights as listed, which edges go both ways, and the repeats' number.

    The weights are NaN where the file lists no edge in that direction.
    """
    index_of = {name: index for index, name in enumerate(dict.fromkeys(names))}
    weights = np.full((MOST_NODES, MOST_NODES), np.nan)
    is_two_way = np.zeros_like(weights, dtype=bool)
    repeats = 0
    for edge in edges:
        source = index_of.setdefault(edge.source, len(index_of))
        target = index_of.setdefault(edge.target, len(index_of))
        check_node_count(len(index_of))
        earlier = weights[source, target]
        if earlier == edge.weight:
            repeats += 1
        elif not np.isnan(earlier):
            where = f"line {edge.line}: " if edge.line else ""
            raise InputError(
                f"{where}the edge {edge.source} – {edge.target} has the weights {earlier:g} and "
                f"{edge.weight:g}: list it once"
            )
        weights[source, target] = edge.weight
        is_directed = options.directed if edge.directed is None else edge.directed
        if not is_directed:
            is_two_way[source, target] = True

    words = list(index_of)
    if not names and all(_NODE_NUMBER.fullmatch(word) for word in words):
        words.sort(key=float)
    order = [index_of[word] for word in words]
    return words, weights[np.ix_(order, order)], is_two_way[np.ix_(order, order)], repeats


def _notify_mirrored(is_listed: Bools, options: Options, lists_nodes: bool) -> None:
    """Say that reverse edges were added, where the user may have meant otherwise."""
    if options.directed:
        notify("edges that it calls undirected go both ways, even with `directed: true`")
    elif options.directed is None:
        if np.triu(is_listed & is_listed.T, k=1).any():
            notify("only some edges are listed in both directions; all go both ways")
        elif not lists_nodes and nx.is_strongly_connected(nx.DiGraph(is_listed)):
            notify(
                "the edges could be one-way, but are read as undirected, without `directed: true`"
            )


def _build(words: Sequence[str], weights: Floats, options: Options) -> Graph:
    if options.directed is False and (weights >= 0).all():
        weights = _symmetrised(weights)
    words = tuple(words)
    check_weights(words, weights)
    if options.keep_largest:
        words, weights = _largest_component(words, weights, bool(options.directed))
    if options.directed is None and unequal_edges(weights).any():
        weights = _weights_of_reversible_chain(words, weights)
    graph = Graph(words, weights)
    if graph.directed:
        _check_chain(graph)
    _notify_likely_slips(graph)
    return graph


def _symmetrised(weights: Floats) -> Floats:
    """Let every edge go both ways. One that has two different weights gets their mean."""
    differ = (weights > 0) & (weights.T > 0) & (weights != weights.T)
    if differ.any():
        notify(f"{differ.sum() // 2} of the edges have a weight each way, and get their mean")
    return np.where(differ, weights / 2 + weights.T / 2, np.maximum(weights, weights.T))


def _largest_component(
    words: tuple[str, ...], weights: Floats, follow_arrows: bool
) -> tuple[tuple[str, ...], Floats]:
    parts = components(weights, follow_arrows)
    if len(parts) < 2:
        return words, weights
    largest = parts[0]
    dropped = [words[node] for nodes in parts[1:] for node in nodes]
    notify(
        f"kept the largest of {len(parts)} components, with {len(largest)} of {len(words)} nodes, "
        f"and left out {listed(dropped)}"
    )
    return tuple(words[node] for node in largest), weights[np.ix_(largest, largest)]


def _weights_of_reversible_chain(words: tuple[str, ...], weights: Floats) -> Floats:
    """Recover an undirected graph from the transition matrix of the walk on it.

    Any other asymmetric matrix may be a slip, so it is refused until the user says what it means.
    """
    one_way = (weights > 0) & (weights.T == 0)
    refuse_edge(words, one_way, f"has no way back, so the graph is directed: {_CHOOSE_DIRECTION}")
    chain = Graph(words, weights)  # this refuses a disconnected one
    symmetric = undirected_weights(chain.adjacency) if is_stochastic(weights) else None
    if symmetric is None:
        problem = f"and its reverse differ in weight, so the graph is directed: {_CHOOSE_DIRECTION}"
        if _looks_transposed(weights):
            problem += f"; {_TRANSPOSE}"
        refuse_edge(words, unequal_edges(weights), problem)
    notify(
        "this is the transition matrix of a walk on an undirected graph, and is read as that graph"
    )
    return np.asarray(symmetric)


def _looks_transposed(weights: Floats) -> bool:
    return is_stochastic(weights.T) and not is_stochastic(weights)


def _check_chain(graph: Graph) -> None:
    """Refuse a directed graph on which a walk all but never reaches some nodes."""
    if _looks_transposed(graph.adjacency):
        notify(f"read as it stands; {_TRANSPOSE} if it is a transition matrix")
    is_visited = graph.degrees >= MIN_VISIT_SHARE
    if not is_visited.all():
        rare = [graph.words[node] for node in np.flatnonzero(~is_visited)]
        raise InputError(
            f"a walk along the arrows spends under {MIN_VISIT_SHARE:g} of its time at "
            f"{listed(rare)}: remove those nodes, or give more weight to the arrows towards them"
        )


def _notify_likely_slips(graph: Graph) -> None:
    """Point out self-loops, names like comments, and two spellings of a name. All are kept."""
    looped = [graph.words[node] for node in np.flatnonzero(graph.adjacency.diagonal())]
    if looped:
        notify(
            f"{len(looped)} of the nodes, such as {looped[0]!r}, have an edge to themselves, so a "
            "walk may repeat a word"
        )
    like_comments = [word for word in graph.words if word.startswith("#")]
    if like_comments:
        notify(f"{like_comments[0]!r} was read as a node; a comment starts with `# `")
    first_spelling: dict[str, str] = {}
    for word in graph.words:
        folded = unicodedata.normalize("NFKC", word).casefold().replace("’", "'")
        earlier = first_spelling.setdefault(folded.removesuffix(".0").rstrip("."), word)
        if earlier != word:
            notify(f"{earlier!r} and {word!r} are spelt differently, so are two nodes")
            return

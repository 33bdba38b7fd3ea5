"""Edges or a matrix, from any source, made into a graph under the user's options."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import networkx as nx
import numpy as np

from attention_spectra.core.arrays import Floats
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
from attention_spectra.readers.sheets import heading_words
from attention_spectra.readers.user_files import hinting, say

WEIGHTS = {
    *("weight", "weights", "w", "wt", "value", "strength", "count", "frequency", "freq"),
    *("gewicht", "poids", "peso"),
}
RAREST = 1e-12  # a share of the time below which a node's place in the modes is rounding error
_EITHER_WAY = (
    "follow the arrows by `directed: true`, or read every edge as going both ways by "
    "`directed: false` (`walk.directed` in the config)"
)
_NODE_NUMBER = re.compile(r"\d+(\.\d+(e\+\d+)?)?")  # numpy.savetxt writes 2 as 2.000e+00


class Options(NamedTuple):
    weight: str  # auto, none, or the name of a column or an attribute
    directed: bool | None  # True follows arrows, False ignores them, and None refuses them
    keep_largest: bool = False


class Edge(NamedTuple):
    source: str
    target: str
    weight: float
    directed: bool | None = None  # if the file says
    line: int | None = None


def check_node_count(nodes: int) -> None:
    if nodes > MOST_NODES:
        raise InputError(f"the graph has over {MOST_NODES} nodes, the limit: give a part of it")


def weight_among(names: Sequence[str], options: Options, likely: Sequence[str] = ()) -> str | None:
    """Which of the edges' columns or attributes gives the weights. `auto` picks a likely one."""
    if options.weight == "none":
        return None
    if options.weight != "auto":
        if options.weight not in names:
            raise InputError(
                f"`weight` is {options.weight!r}, but the edges have {listed(names) or 'no names'} "
                "for their values: give `auto`, `none` or a name that they have"
            )
        return options.weight
    chosen = min(likely, key=lambda name: heading_words(name) != ["weight"], default=None)
    if chosen and heading_words(chosen) != ["weight"]:
        say(f"{chosen!r} was read as the edges' weights; `weight` names another, or `none`")
    return chosen


def graph_from_edges(
    edges: Iterable[Edge], options: Options, weighted_by: str | None, names: Sequence[str] = ()
) -> Graph:
    """Nodes are in the order of `names`, then of first mention, or by value if all are numbers."""
    nodes = {name: node for node, name in enumerate(dict.fromkeys(names))}
    written = np.full((MOST_NODES, MOST_NODES), np.nan)  # in the direction written
    mirrored = np.zeros_like(written, dtype=bool)
    repeats = 0
    hint = weighted_by and f"{weighted_by!r} gives the weights, and `weight: none` ignores them"
    with hinting(hint, "weight"):
        for edge in edges:
            a, b = (nodes.setdefault(name, len(nodes)) for name in (edge.source, edge.target))
            check_node_count(len(nodes))
            if (earlier := written[a, b]) == edge.weight:
                repeats += 1
            elif not np.isnan(earlier):
                raise InputError(
                    f"{f'line {edge.line}: ' if edge.line else ''}the edge {edge.source} – "
                    f"{edge.target} has the weights {earlier:g} and {edge.weight:g}: list it once"
                )
            written[a, b] = edge.weight
            mirrored[b, a] |= not (options.directed if edge.directed is None else edge.directed)
        words = list(nodes)
        if not names and all(_NODE_NUMBER.fullmatch(word) for word in words):
            words.sort(key=float)
        order = np.ix_(*[[nodes[word] for word in words]] * 2)
        written, mirrored = written[order], mirrored[order]
        given = ~np.isnan(written)
        filled_in = mirrored & ~given
        graph = _graph(words, np.nan_to_num(np.where(filled_in, written.T, written)), options)
    if repeats:
        say(f"{repeats} repeated edge{'s' * (repeats > 1)} counted once")
    if filled_in.any() and options.directed:
        say("edges that it calls undirected go both ways, even with `directed: true`")
    elif filled_in.any() and options.directed is None:
        if np.triu(given & given.T, k=1).any():
            say("only some edges are listed in both directions; all go both ways")
        elif not names and nx.is_strongly_connected(nx.DiGraph(given)):
            say("the edges could be one-way, but are read as undirected, without `directed: true`")
    return graph


def graph_from_matrix(words: Sequence[str], weights: Floats, options: Options) -> Graph:
    weight_among([], options)
    return _graph(words, np.abs(np.sign(weights)) if options.weight == "none" else weights, options)


def _graph(words: Sequence[str], weights: Floats, options: Options) -> Graph:
    if options.directed is False and (weights >= 0).all():
        both = (weights > 0) & (weights.T > 0)
        if (differ := both & (weights != weights.T)).any():
            say(f"{differ.sum() // 2} of the edges have a weight each way, and get their mean")
        weights = np.where(differ, weights / 2 + weights.T / 2, np.maximum(weights, weights.T))
    words = tuple(words)
    check_weights(words, weights)
    if options.keep_largest:
        words, weights = _largest_component(words, weights, bool(options.directed))
    if options.directed is None and unequal_edges(weights).any():
        weights = _of_reversible_chain(words, weights)
    graph = Graph(words, weights)
    if graph.directed:
        _check_chain(graph)
    _say_oddities(graph)
    return graph


def _largest_component(
    words: tuple[str, ...], weights: Floats, follow_arrows: bool
) -> tuple[tuple[str, ...], Floats]:
    parts = components(weights, follow_arrows)
    if len(parts) < 2:
        return words, weights
    largest = parts[0]
    dropped = [words[node] for nodes in parts[1:] for node in nodes]
    say(
        f"kept the largest of {len(parts)} components, with {len(largest)} of {len(words)} nodes, "
        f"and left out {listed(dropped)}"
    )
    return tuple(words[node] for node in largest), weights[np.ix_(largest, largest)]


def _of_reversible_chain(words: tuple[str, ...], weights: Floats) -> Floats:
    """Any other asymmetry may be a slip, so the user says what it means."""
    one_way = (weights > 0) & (weights.T == 0)
    refuse_edge(words, one_way, f"has no way back, so the graph is directed: {_EITHER_WAY}")
    chain = Graph(words, weights)  # which refuses a disconnected one
    found = undirected_weights(chain.adjacency) if is_stochastic(weights) else None
    if found is None:
        problem = f"and its reverse differ in weight, so the graph is directed: {_EITHER_WAY}"
        refuse_edge(words, unequal_edges(weights), problem + _on_columns(weights))
    say("this is the transition matrix of a walk on an undirected graph, and is read as that graph")
    return np.asarray(found)


def _on_columns(weights: Floats) -> str:
    said = "; its columns sum to 1, but steps go from row to column, so transpose it"
    return said * (is_stochastic(weights.T) and not is_stochastic(weights))


def _check_chain(graph: Graph) -> None:
    if remark := _on_columns(graph.adjacency):
        say(f"read as it stands{remark} if it is a transition matrix")
    if rare := [graph.words[node] for node in np.flatnonzero(~(graph.degrees >= RAREST))]:
        raise InputError(
            f"a walk along the arrows spends under {RAREST:g} of its time at {listed(rare)}: "
            "remove those nodes, or give more weight to the arrows towards them"
        )


def _say_oddities(graph: Graph) -> None:
    """What is legal, and kept as written, but often a slip."""
    if loops := [graph.words[node] for node in np.flatnonzero(graph.adjacency.diagonal())]:
        say(
            f"{len(loops)} of the nodes, such as {loops[0]!r}, have an edge to themselves, so a "
            "walk may repeat a word"
        )
    if tagged := [word for word in graph.words if word.startswith("#")]:
        say(f"{tagged[0]!r} was read as a node; a comment starts with `# `")
    spellings: dict[str, str] = {}
    for word in graph.words:
        key = unicodedata.normalize("NFKC", word).casefold().removesuffix(".0").rstrip(".")
        if spellings.setdefault(key := key.replace("’", "'"), word) != word:
            say(f"{spellings[key]!r} and {word!r} are spelt differently, so are two nodes")
            return

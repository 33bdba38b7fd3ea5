"""Turn a networkx graph, or a dense or sparse matrix, into a `Graph`."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.graph import Graph
from attention_spectra.readers.graph_building import (
    WEIGHT_WORDS,
    Edge,
    Options,
    check_node_count,
    choose_weight,
    graph_from_edges,
    graph_from_matrix,
)
from attention_spectra.readers.messages import notify
from attention_spectra.readers.names import name_from_label
from attention_spectra.readers.npy import REAL_KINDS
from attention_spectra.readers.numerals import not_a_number_error


def graph_from_array(words: Sequence[str], matrix: Any, options: Options) -> Graph:
    """Read a NumPy or SciPy adjacency matrix, whose nodes get the first of `words`."""
    rows, columns = matrix.shape
    if rows != columns or matrix.dtype.kind not in REAL_KINDS:
        raise InputError(
            f"the matrix has {rows} × {columns} {matrix.dtype} values: an adjacency matrix must be "
            "square, and of real numbers"
        )
    check_node_count(rows)
    dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return graph_from_matrix(words[:rows], dense.astype(float), options)


def graph_from_network(network: Any, options: Options) -> Graph:
    """Read a networkx graph of any class."""
    check_node_count(len(network))
    names = _node_names(network)
    defaults = network.graph.get("edge_default")  # GraphML may give default attributes
    defaults = defaults if isinstance(defaults, dict) else {}
    listing = [(names[a], names[b], defaults | data) for a, b, data in network.edges(data=True)]
    weight_name = choose_weight_attribute((data for _, _, data in listing), options)
    edges = (
        Edge(a, b, read_weight_attribute(a, b, data, weight_name), network.is_directed())
        for a, b, data in listing
    )
    return graph_from_edges(edges, options, weight_name, list(names.values()))


def choose_weight_attribute(attributes: Iterable[dict[str, Any]], options: Options) -> str | None:
    """Given each edge's attributes, return the name of the one that holds the weights, if any."""
    names = list(dict.fromkeys(str(name) for data in attributes for name in data if name != "id"))
    chosen = choose_weight(names, options, [name for name in names if name.lower() in WEIGHT_WORDS])
    if names and chosen is None and options.weight == "auto":
        notify(f"left out the edges' {listed(names)}; `weight` can name one as their weights")
    return chosen


def read_weight_attribute(
    source: str, target: str, attributes: dict[Any, Any], name: str | None
) -> float:
    """Return an edge's finite weight, which is 1 if the edge lacks that attribute."""
    value = attributes.get(name, 1)
    try:
        # float() would read 1_5 as 15.
        weight = math.nan if isinstance(value, str) and "_" in value else float(value)
    except (ValueError, TypeError, OverflowError):
        weight = math.nan
    if not math.isfinite(weight):
        raise not_a_number_error(str(value), f"the edge {source} – {target}", "the weight")
    return weight


def _node_names(network: Any) -> dict[Any, str]:
    """Name the nodes. Editors number them, and keep what the user typed as `label` or `name`."""
    for attribute in ("label", "name"):
        names = {
            node: name_from_label(value)
            for node, data in network.nodes(data=True)
            for key, value in data.items()
            if str(key).lower() == attribute and value is not None
        }
        if len(set(names.values()) - {""}) == len(network):
            return names
        if names:
            notify(f"some nodes lack or share a {attribute}, so it is not used as their name")
    return {node: name_from_label(node) for node in network}

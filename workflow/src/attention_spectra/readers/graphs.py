"""`load_graph`: a graph from the name of a built-in family, a file, or an object in memory."""

import re
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.families import family_graph
from attention_spectra.graphs.family_names import (
    FAMILIES,
    FAMILY_EXAMPLES,
    MOST_NODES,
    parse_family,
)
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.readers.adjacency_table import read_adjacency_table
from attention_spectra.readers.delimited_text import text_sheet
from attention_spectra.readers.edge_columns import MAX_TITLE_ROWS
from attention_spectra.readers.edge_list import read_edge_list
from attention_spectra.readers.frames import frame_sheet
from attention_spectra.readers.graph_building import Options, check_node_count
from attention_spectra.readers.messages import adding_hint, messages_about, notify
from attention_spectra.readers.network_formats import read_network
from attention_spectra.readers.networks import graph_from_array, graph_from_network
from attention_spectra.readers.npy import NPY_SIGNATURE, read_matrix
from attention_spectra.readers.rows import Row, Sheet
from attention_spectra.readers.sheets import BINARY_SIGNATURES, open_sheet
from attention_spectra.readers.user_files import MEGABYTE, checked_file, decode_text, read_unpacked

MAX_BYTES = 50 * MEGABYTE
# These would pass for edge lists, and give a wrong graph.
UNSUPPORTED_SUFFIXES = (".dot", ".gv", ".sif")
# Other names for the built-in families, for suggestions.
_SYNONYMS = {
    "cycle": "ring",
    "circle": "ring",
    "line": "path",
    "chain": "path",
    "lattice": "grid",
    "hex": "honeycomb",
    "hexagonal": "honeycomb",
    "clique": "complete",
}
_KONECT_HEADER = r"% *(sym|asym|bip) \w*(weighted|positive|signed|dynamic)"


def load_graph(
    source: Any = None,
    weight: str | None = "auto",
    directed: bool | None = None,
    *,
    kind: str | None = None,
    component: str = "refuse",
    name_or_path: Any = None,
) -> Graph:
    """Load a connected graph of c nodes.

    The result has `.words` (c strings), `.adjacency` and `.transitions` (c × c, from row to
    column), and `.directed`.

    Args:
        source: A built-in graph, such as `grid-4x4` (numbered row by row) or `ring-10`; a file; a
            networkx graph; a square array; or a data frame of edges or adjacencies. A string that
            could be a built-in graph is one: write `./ring-10` for a file.
        weight: The column or attribute with the weights. `None` gives every edge the weight 1.
        directed: `True` follows the arrows, and `False` lets them go both ways. With neither, the
            transition matrix of an undirected walk gives that graph, and any other directed graph
            raises `InputError`.
        kind: The kind of walks on it, as for `random_walk`. Under "lazy", `probe` counts the
            current word as a right prediction.
        component: A disconnected graph raises `InputError`, unless this is "largest", which keeps
            its largest component.
        name_or_path: Another name for `source`.

    Example:
        >>> load_graph("grid-4x4").words[:4]
        ('apple', 'bird', 'car', 'egg')
    """
    if directed not in (None, True, False, "auto"):
        raise InputError(f"directed: {directed!r} is not allowed; give True, False or None")
    if component not in ("refuse", "largest"):
        raise InputError(f"component: {component!r} is not allowed; give 'refuse' or 'largest'")
    options = Options(
        weight="none" if weight in (None, False) else str(weight),
        directed=None if directed in (None, "auto") else bool(directed),
        keep_largest=component == "largest",
    )
    graph = _load(name_or_path if source is None else source, options)
    return graph if kind in (None, graph.kind) else replace(graph, kind=str(kind))


def describe_graph(graph: Graph) -> str:
    """Summarise a graph for the line that tells the user what was read."""
    edges = graph.adjacency if graph.directed else np.triu(graph.adjacency)
    weights = edges[edges > 0]
    noun = "arrows" if graph.directed else "undirected edges"
    weighting = f"weights from {weights.min():g} to {weights.max():g}"
    if (weights == 1).all():
        weighting = "no weights"
    return f"{len(graph.words)} nodes, {len(weights)} {noun}, {weighting}"


def _load(source: Any, options: Options) -> Graph:
    if isinstance(source, str):
        if parse_family(source):
            return family_graph(source)
        if re.fullmatch(r"[\w×-]{0,99}", source) and not Path(source).exists():
            raise _unknown_name_error(source)
    if isinstance(source, str | Path):
        with checked_file(source, MAX_BYTES) as file:
            return _read_file(file, options)
    with messages_about("graph"):
        return _read_object(source, options)


def _unknown_name_error(name: str) -> InputError:
    first_word = re.split(r"[^a-z]", name.lower())[0]
    families = {family: family for family in FAMILIES} | _SYNONYMS
    close = get_close_matches(first_word, families, n=1, cutoff=0.7)
    fix = f"write {FAMILIES[families[close[0]]].usage}" if close else f"try {FAMILY_EXAMPLES}"
    return InputError(f"graph {name!r} is neither built in nor a file in {Path.cwd()}: {fix}")


def _read_object(source: Any, options: Options) -> Graph:
    if isinstance(source, Graph):
        return source
    if isinstance(source, nx.Graph):
        return graph_from_network(source, options)
    if hasattr(source, "itertuples"):  # a data frame
        is_boolean = (source.dtypes == "bool").all()
        return _read_sheet(frame_sheet(source.astype(int) if is_boolean else source), options)
    if getattr(source, "ndim", None) == 2:
        is_sparse = hasattr(source, "toarray")
        return graph_from_array(NOUNS, source if is_sparse else np.asarray(source), options)
    raise InputError(
        "give a name such as grid-4x4, a path, a networkx graph, a square array or a data "
        f"frame, not this {type(source).__name__}"
    )


def _read_file(file: Path, options: Options) -> Graph:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    content = read_unpacked(file, MAX_BYTES)
    if content.startswith(NPY_SIGNATURE):
        return graph_from_array(NOUNS, read_matrix(content, "nodes × nodes"), options)
    if content.startswith(BINARY_SIGNATURES):
        return _read_sheet(open_sheet(content, MAX_BYTES), options)
    text = decode_text(content)
    if konect := re.match(_KONECT_HEADER, text):
        return _read_konect(text_sheet(text), konect[1], options)
    if graph := read_network(content, text, suffix, options):
        return graph
    if suffix in UNSUPPORTED_SUFFIXES:
        raise InputError(f"{suffix} files are not read: export GraphML or an edge list")
    return _read_sheet(text_sheet(text), options)


def _read_konect(sheet: Sheet, kind: str, options: Options) -> Graph:
    """Read a file of the KONECT collection: two node numbers, then perhaps a weight and a time.

    In a bipartite graph each side counts from 1, so the sides' nodes get the prefixes a and b.
    """
    columns = len(next(sheet.rows()).cells)
    header = Row(0, ["source", "target", "type", "weight"][: columns + 1])
    prefixes = ("a", "b") if kind == "bip" else ("", "")
    edge_type = "directed" if kind == "asym" else "undirected"

    def rows() -> Iterator[Row]:
        for row in sheet.rows():
            # Anything but a number is left blank, and so refused as a missing node.
            nodes = [prefixes[k] + row.cell(k) if row.cell(k).isdecimal() else "" for k in (0, 1)]
            yield Row(row.line, [*nodes, edge_type, row.cell(2)][: len(header.cells)])

    return read_edge_list(Sheet(rows, header=header), [header, next(rows())], options)


def _read_sheet(sheet: Sheet, options: Options) -> Graph:
    """Read a table as an adjacency table if it is one, and otherwise as an edge list."""
    head = []  # enough rows for the largest adjacency table
    for row in islice(sheet.rows(), MOST_NODES + MAX_TITLE_ROWS + 2):
        check_node_count(row.filled - 1)
        head.append(row)
    hint = None
    if _could_list_neighbours(head):
        hint = (
            "if each line lists a node and its neighbours, it is an adjacency list: end the "
            "file's name in .adjlist"
        )
    with adding_hint(hint):
        if graph := read_adjacency_table(sheet, head, options):
            return graph
        graph = read_edge_list(sheet, head, options)
    if hint:
        notify(f"read as an edge list with weights or row numbers; {hint}")
    return graph


def _could_list_neighbours(rows: list[Row]) -> bool:
    """Whether each row starts with another name, and holds only names that start a row."""
    firsts = {row.cells[0] for row in rows}
    hold_only_nodes = all(len(firsts.intersection(row.cells)) == len(row.cells) for row in rows)
    return hold_only_nodes and len(firsts) == len(rows) and any(len(row.cells) > 2 for row in rows)

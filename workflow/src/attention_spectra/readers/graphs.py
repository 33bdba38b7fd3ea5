"""A graph by the name of a built-in family, from a file, or from an object in memory."""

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
from attention_spectra.readers.edge_list import MOST_TITLE_ROWS, read_edge_list
from attention_spectra.readers.edges import Options, check_node_count
from attention_spectra.readers.networks import graph_from_network, graph_from_square, read_network
from attention_spectra.readers.npy import NPY_SIGNATURE, read_matrix
from attention_spectra.readers.sheets import BINARY, Row, Sheet, frame_sheet, open_sheet, text_sheet
from attention_spectra.readers.user_files import (
    MEGABYTE,
    as_text,
    hinting,
    naming,
    reading,
    say,
    unpacked,
)

_OTHER_NAMES = {
    **{"cycle": "ring", "circle": "ring", "line": "path", "chain": "path", "lattice": "grid"},
    **{"hex": "honeycomb", "hexagonal": "honeycomb", "clique": "complete"},
}
MOST_BYTES = 50 * MEGABYTE
OTHER_FORMATS = (".dot", ".gv", ".sif")  # which would pass for edge lists, and give a wrong graph


def load_graph(
    source: Any = None,
    weight: str | None = "auto",
    directed: bool | None = None,
    *,
    kind: str | None = None,
    component: str = "refuse",
    name_or_path: Any = None,
) -> Graph:
    """A connected graph: `.words` (c strings), `.adjacency` and `.transitions` (c × c, from row to
    column), and whether it is `.directed`.

    `source` is a built-in graph, such as `grid-4x4` (numbered row by row) or `ring-10`, a file, a
    networkx graph, a square array, or a data frame of edges or adjacencies. A string that could be
    a built-in graph is one: write `./ring-10` for a file. `name_or_path` is another name for it.

    `weight` names the column or attribute with the weights, and `None` gives every edge 1.
    `directed=True` follows the arrows, and `directed=False` lets them go both ways. With neither,
    the transition matrix of an undirected walk gives that graph, and any other directed graph
    raises `InputError`, as a disconnected or negatively weighted one does.

    `kind` is that of the walks on it, as for `random_walk`. Under "lazy", `probe` counts the
    current word as a right prediction.

    Example:
        >>> load_graph("grid-4x4").words[:4]
        ('apple', 'bird', 'car', 'egg')
    """
    if directed not in (None, True, False, "auto"):
        raise InputError(f"directed: {directed!r} is not allowed; give True, False or None")
    if component not in ("refuse", "largest"):
        raise InputError(f"component: {component!r} is not allowed; give 'refuse' or 'largest'")
    options = Options(
        "none" if weight in (None, False) else str(weight),
        None if directed in (None, "auto") else bool(directed),
        component == "largest",
    )
    graph = _load(name_or_path if source is None else source, options)
    return graph if kind in (None, graph.kind) else replace(graph, kind=str(kind))


def _load(source: Any, options: Options) -> Graph:
    if isinstance(source, str):
        if parse_family(source):
            return family_graph(source)
        if re.fullmatch(r"[\w×-]{0,99}", source) and not Path(source).exists():
            raise InputError(_unknown_name(source))
    if isinstance(source, str | Path):
        with reading(source, MOST_BYTES) as file:
            return _read_file(file, options)
    with naming("graph"):
        if isinstance(source, Graph):
            return source
        if isinstance(source, nx.Graph):
            return graph_from_network(source, options)
        if hasattr(source, "itertuples"):
            return _read_sheet(
                frame_sheet(source * 1 if (source.dtypes == "bool").all() else source), options
            )
        if getattr(source, "ndim", None) == 2:
            matrix = source if hasattr(source, "toarray") else np.asarray(source)
            return graph_from_square(NOUNS, matrix, options)
        raise InputError(
            "give a name such as grid-4x4, a path, a networkx graph, a square array or a data "
            f"frame, not this {type(source).__name__}"
        )


def describe_graph(graph: Graph) -> str:
    edges = graph.adjacency if graph.directed else np.triu(graph.adjacency)
    weights, name = edges[edges > 0], "arrows" if graph.directed else "undirected edges"
    span = f"weights from {weights.min():g} to {weights.max():g}"
    told = "no weights" if (weights == 1).all() else span
    return f"{len(graph.words)} nodes, {len(weights)} {name}, {told}"


def _unknown_name(name: str) -> str:
    typed = re.split(r"[^a-z]", name.lower())[0]
    families = {family: family for family in FAMILIES} | _OTHER_NAMES
    close = get_close_matches(typed, families, n=1, cutoff=0.7)
    fix = f"write {FAMILIES[families[close[0]]].usage}" if close else f"try {FAMILY_EXAMPLES}"
    return f"graph {name!r} is neither built in nor a file in {Path.cwd()}: {fix}"


def _read_file(file: Path, options: Options) -> Graph:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    content = unpacked(file, MOST_BYTES)
    if content.startswith(NPY_SIGNATURE):
        return graph_from_square(NOUNS, read_matrix(content, "nodes × nodes"), options)
    if content.startswith(BINARY):
        return _read_sheet(open_sheet(content, MOST_BYTES), options)
    text = as_text(content)
    if konect := re.match(r"% *(sym|asym|bip) \w*(weighted|positive|signed|dynamic)", text):
        return _read_konect(text_sheet(text), konect[1], options)
    if graph := read_network(content, text, suffix, options):
        return graph
    if suffix in OTHER_FORMATS:
        raise InputError(f"{suffix} files are not read: export GraphML or an edge list")
    return _read_sheet(text_sheet(text), options)


def _read_konect(sheet: Sheet, kind: str, options: Options) -> Graph:
    """Two nodes, then perhaps a weight and a time. In a bipartite graph each side counts from 1."""
    header = Row(0, ["source", "target", "type", "weight"][: len(next(sheet.rows()).cells) + 1])
    sides, way = "ab" if kind == "bip" else ("", ""), "directed" if kind == "asym" else "undirected"

    def rows() -> Iterator[Row]:
        for row in sheet.rows():
            nodes = [(sides[k] + row.cell(k)) * row.cell(k).isdecimal() for k in (0, 1)]
            yield Row(row.line, [*nodes, way, row.cell(2)][: len(header.cells)])

    return read_edge_list(Sheet(rows, header=header), [header, next(rows())], options)


def _read_sheet(sheet: Sheet, options: Options) -> Graph:
    head = []  # enough rows for the largest adjacency table: a longer file is an edge list
    for row in islice(sheet.rows(), MOST_NODES + MOST_TITLE_ROWS + 2):
        check_node_count(sum(map(bool, row.cells)) - 1)
        head.append(row)
    hint = _lists_neighbours(head) and (
        "if each line lists a node and its neighbours, it is an adjacency list: end the file's "
        "name in .adjlist"
    )
    with hinting(hint):
        if graph := read_adjacency_table(sheet, head, options):
            return graph
        graph = read_edge_list(sheet, head, options)
    if hint:
        say(f"read as an edge list with weights or row numbers; {hint}")
    return graph


def _lists_neighbours(rows: list[Row]) -> bool:
    firsts = {row.cells[0] for row in rows}
    fitting = all(len(firsts.intersection(row.cells)) == len(row.cells) for row in rows)
    return fitting and len(firsts) == len(rows) and any(len(row.cells) > 2 for row in rows)

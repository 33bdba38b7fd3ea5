"""Read the graph formats for which networkx or SciPy has a parser, such as GraphML and Pajek.

Each parser here wraps the library's, and first mends what that one would misread.
"""

import io
import json
import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import networkx as nx

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph
from attention_spectra.readers.delimited_text import text_sheet
from attention_spectra.readers.delimiters import DELIMITERS, SPACES
from attention_spectra.readers.graph_building import Options, check_node_count
from attention_spectra.readers.messages import parsing
from attention_spectra.readers.names import name_from_cell
from attention_spectra.readers.networks import graph_from_array, graph_from_network

_NETWORKX_HEADER = r"#.*\n# GMT .*\n"
_XML_PROLOGUE = r"\s*(<[?!][^>]*>\s*)*<(\w+:)?"
# An edge of yEd's with an arrowhead at exactly one end.
_ONE_WAY_IN_YED = rb'<y:Arrows(?=[^>]*"none")(?![^>]*"none"[^>]*"none")'


@dataclass(frozen=True)
class _Unspecified:
    """A graph with its edges as listed, from a file that does not say if they are directed."""

    network: Any


def _parse_graphml(content: bytes) -> Any:
    network = nx.read_graphml(io.BytesIO(content), force_multigraph=True)
    # yEd calls every graph directed, and shows what is meant by its arrowheads.
    if b"<y:Arrows" in content and not re.search(_ONE_WAY_IN_YED, content):
        return network.to_undirected()
    return network


def _parse_gexf(content: bytes) -> Any:
    # Gephi 0.9 writes a namespace that networkx does not know.
    content = content.replace(b'"http://www.gexf.net/1.3', b'"http://gexf.net/1.3')
    return nx.read_gexf(io.BytesIO(content))


def _parse_gml(text: str) -> Any:
    # networkx would read 5e-05 as 5, so it becomes 5.0e-05. Quoted text stays as it is.
    exponent_without_point = r'("[^"]*")|(?<=\s)[-+]?\d+(?=[eE][-+]?\d)'
    text = re.sub(exponent_without_point, lambda match: match[1] or f"{match[0]}.0", text)
    # Many files repeat an edge without declaring a multigraph.
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return nx.parse_gml(text, label="id")


def _parse_pajek(text: str) -> Any:
    """networkx needs a line for each vertex, and reads only one list of edges and no comments."""
    text = re.sub(r"(?m)^[ \t]*(%.*)?\n", "", text + "\n")
    sections = re.findall(r"(?m)^\*(\w+)(.*)\n((?:[^*].*\n)*)", text)
    declared = [(rest, lines) for name, rest, lines in sections if name.lower() == "vertices"]
    kinds = {name.lower() for name, _, _ in sections}
    if len(declared) != 1 or kinds & {"edgeslist", "arcslist"}:
        raise InputError("give one *Vertices, and then *Edges, *Arcs or *Matrix")
    count, vertex_lines = int(declared[0][0].split()[0]), declared[0][1]
    check_node_count(count)
    vertex_lines = vertex_lines or "".join(f"{k} {k}\n" for k in range(1, count + 1))
    if vertex_lines.count("\n") != count:
        raise InputError(f"give each of the {count} vertices a line with its own label, or none")

    parts = [
        nx.parse_pajek(f"*vertices {count}\n{vertex_lines}*{name}\n{lines}")
        for name, _, lines in sections
        if name.lower() in ("edges", "arcs", "matrix") and lines
    ]
    if not parts or any(len(part) != count for part in parts):
        raise InputError("give each vertex its own label, and then *Edges, *Arcs or *Matrix")
    if any(part.is_directed() for part in parts):
        parts = [part.to_directed() for part in parts]
    network: Any = nx.MultiDiGraph(parts[0]) if parts[0].is_directed() else nx.MultiGraph(parts[0])
    for part in parts[1:]:
        network.add_edges_from(part.edges(data=True))
    return network


def _parse_node_link(text: str) -> Any:
    data = json.loads(text) | {"multigraph": True}
    edges = "links" if "links" in data else "edges"
    if not {"nodes", edges} <= data.keys():
        raise InputError(
            "a graph in JSON must have the keys `nodes` and `links` or `edges` at its top, as "
            "networkx.node_link_data writes them; from Cytoscape, export GraphML instead"
        )
    # Where D3's nodes have no id, links give either their places in the list or their names.
    links_give_names = all(isinstance(link["source"], str) for link in data[edges])
    has_ids = any("id" in node for node in data["nodes"])
    key = "name" if links_give_names and not has_ids else "id"
    network = nx.node_link_graph(data, directed=True, edges=edges, name=key)
    return network if "directed" in data else _Unspecified(network)


def _parse_adjacency_lists(text: str) -> Any:
    """Read lines that each give a node and then its neighbours."""
    if "{" in text:  # networkx's other layout, with a line for each neighbour
        lines = iter(text.splitlines())
        return _Unspecified(nx.parse_multiline_adjlist(lines, create_using=nx.DiGraph))
    is_from_networkx = re.match(_NETWORKX_HEADER, text)
    text = re.sub(r'(?m)^#.*| # .*|("[^"\n]*")', r"\1", text)  # drop comments
    text = re.sub(r'(?<![\w"])\([^()",\n]+, [^()"\n]+\)', r'"\g<0>"', text)  # quote tuples
    unquoted = re.sub(r'"[^"\n]*"|:[ \t]+|(?m:^%.*)', "", text)
    delimiter = next((mark for mark in DELIMITERS if mark in unquoted), SPACES)
    text = re.sub(r'(?m)^"?([^:"\n]+)"?:(?!\S)[ \t]*', rf'"\1"{delimiter}', text)  # a: b c

    network: Any = nx.DiGraph()
    last_mention: dict[str, int] = {}
    with_a_line = set()
    for row in text_sheet(text, delimiter).rows():
        names = [name_from_cell(cell, row.line) for cell in row.cells if cell]
        nx.add_star(network, names)
        check_node_count(len(network))
        with_a_line.add(names[0])
        last_mention |= dict.fromkeys(names, row.line)
    without_a_line = [name for name in network if name not in with_a_line]
    names_hold_separators = any(re.search("[ :;,|>]", name) for name in network)
    if without_a_line and (is_from_networkx or names_hold_separators):
        name = without_a_line[0]
        raise InputError(
            f"line {last_mention[name]}: {name!r} has no line of its own, so names may be "
            f"split wrongly at {delimiter!r}: put tabs between names, and give each node a line"
        )
    return _Unspecified(network)


def _parse_matrix_market(text: str) -> Any:
    from scipy.io import mminfo, mmread

    first_line = re.search(r"(?m)^[ \t]*[^%\s].*", text)
    if "coordinate" in text[:100] and first_line and len(first_line[0].split()) == 2:
        raise InputError(
            "the line of sizes is missing or commented out: put `rows columns entries`, such as "
            "`34 34 78`, above the entries"
        )
    content = f"{text}\n".encode()
    rows, columns, entries, *_ = mminfo(io.BytesIO(content))
    check_node_count(max(rows, columns))
    if not 0 < entries <= rows * columns:
        raise ValueError(f"it declares {entries} entries")
    return mmread(io.BytesIO(content))


@dataclass(frozen=True)
class _Format:
    name: str  # completes the sentence "this is not valid …"
    parse: Callable[[Any], Any]
    suffixes: list[str]
    start: str  # a pattern for how such a file begins
    is_xml: bool = False  # XML names its own encoding, so its parser gets bytes and not text


_FORMATS = [
    _Format("GraphML", _parse_graphml, [".graphml"], _XML_PROLOGUE + "graphml", is_xml=True),
    _Format("GEXF", _parse_gexf, [".gexf"], _XML_PROLOGUE + "gexf", is_xml=True),
    _Format("GML", _parse_gml, [".gml"], r"((Creator|Version|#).*\n|\s)*graph\s*\["),
    _Format("Pajek", _parse_pajek, [".net", ".paj"], r"(%.*\n|\s)*\*(?i:vertices|network)\s"),
    _Format("node-link JSON", _parse_node_link, [".json"], r'\s*\{\s*"'),
    _Format("Matrix Market", _parse_matrix_market, [".mtx"], r"%%?MatrixMarket"),
    _Format("as adjacency lists", _parse_adjacency_lists, [".adjlist"], _NETWORKX_HEADER),
]


def read_network(content: bytes, text: str, suffix: str, options: Options) -> Graph | None:
    """Read a file whose start, or else whose suffix, is that of one of the formats.

    `text` is the decoded `content`. Return None for any other file.
    """
    by_start = [form for form in _FORMATS if re.match(form.start, text[:4096])]
    by_suffix = [form for form in _FORMATS if suffix in form.suffixes]
    if not (by_start or by_suffix):
        return None
    form = (by_start or by_suffix)[0]
    # networkx warns of things that do not matter here, such as untyped keys and ports.
    with parsing(form.name), warnings.catch_warnings(action="ignore"):
        parsed = form.parse(content if form.is_xml else text)
    if isinstance(parsed, _Unspecified):
        parsed = parsed.network if options.directed else _undirected(parsed.network)
    if isinstance(parsed, nx.Graph):
        return graph_from_network(parsed, options)
    node_numbers = [str(number) for number in range(1, parsed.shape[0] + 1)]
    return graph_from_array(node_numbers, parsed, options)


def _undirected(directed: Any) -> Any:
    """Drop the edges' directions. Unlike `to_undirected`, this keeps opposite edges apart."""
    network = directed.to_undirected_class()(**directed.graph)
    network.add_nodes_from(directed.nodes(data=True))
    network.add_edges_from(directed.edges(data=True))
    return network

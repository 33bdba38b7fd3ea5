"""A graph from a user's file, whichever form the file has."""

import re
from pathlib import Path

from attention_spectra.core.delimited import Row, Sheet, open_sheet
from attention_spectra.core.errors import InputError
from attention_spectra.core.user_files import MEGABYTE, first_bytes, reading
from attention_spectra.graphs.adjacency_table import read_adjacency_table
from attention_spectra.graphs.edge_columns import MOST_TITLE_ROWS
from attention_spectra.graphs.edge_list import read_edge_list
from attention_spectra.graphs.edges import check_node_count, notice_oddities
from attention_spectra.graphs.family_names import MOST_NODES
from attention_spectra.graphs.graph import Graph

MOST_BYTES = 50 * MEGABYTE

# Several of these would pass for an edge list, and give a wrong graph.
OTHER_FORMATS = (".adjlist", ".dot", ".gexf", ".gml", ".gv", ".json", ".mtx", ".net", ".sif")


def read_graph(path: str | Path) -> Graph:
    """From an edge list, an adjacency table or GraphML. The nodes' names are the graph's words."""
    with reading(path, MOST_BYTES) as file:
        graph = _read(file)
        notice_oddities(file, graph)
        return graph


def _read(path: Path) -> Graph:
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(f"{suffix} files are not read: export GraphML or an edge list")
    if suffix == ".graphml" or re.match(rb"\W*<(\?xml|graphml)\s", first_bytes(path)):
        from attention_spectra.graphs.graphml import read_graphml  # networkx is slow to import

        return read_graphml(path)
    sheet = open_sheet(path)
    head = _head(sheet)
    return read_adjacency_table(sheet, head) or read_edge_list(sheet, head)


def _head(sheet: Sheet) -> list[Row]:
    """Enough rows for the largest adjacency table. A longer file is an edge list."""
    head = []
    for row in sheet.rows():
        check_node_count(sum(map(bool, row.cells)) - 1)
        head.append(row)
        if len(head) > MOST_NODES + MOST_TITLE_ROWS + 1:
            break
    return head

"""Read a graph from a table with one edge to a row: two nodes, and perhaps a weight."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from attention_spectra.core.errors import InputError, listed
from attention_spectra.graphs.graph import Graph
from attention_spectra.readers.edge_columns import (
    NAME_THE_COLUMNS,
    EdgeColumns,
    certain_pair,
    named_columns,
    split_header,
    unnamed_columns,
)
from attention_spectra.readers.graph_building import Edge, Options, choose_weight, graph_from_edges
from attention_spectra.readers.messages import adding_hint, notify, plural
from attention_spectra.readers.names import name_from_cell
from attention_spectra.readers.networks import choose_weight_attribute, read_weight_attribute
from attention_spectra.readers.numerals import detect_decimal_mark, read_numbers
from attention_spectra.readers.rows import Row, Sheet, notify_skipped, usual_width

# Gephi's column `Type` says whether each edge is directed.
_IS_DIRECTED = {"directed": True, "undirected": False, "mutual": False}
# One entry of the `{'weight': 2}` that networkx writes after an edge.
_ATTRIBUTE = re.compile(r"""['"]([^'"]+)['"]: *(?:np\.\w+\()?'?([^,}')]*)""")


@dataclass(frozen=True)
class _EdgeTable:
    sheet: Sheet
    header: Row | None
    first_line: int  # of the edges
    columns: EdgeColumns

    @property
    def type_column(self) -> int | None:
        types = (column for name, column in self.columns.others.items() if name.lower() == "type")
        return next(types, None)

    def rows(self) -> Iterator[Row]:
        """Yield the rows of edges. Files that were joined repeat their header, which is skipped."""
        may_repeat = self.header.cells if self.header and not self.sheet.header else None
        for row in self.sheet.rows():
            if row.line >= self.first_line and row.cells != may_repeat:
                yield row


def read_edge_list(sheet: Sheet, head: list[Row], options: Options) -> Graph:
    """Read the whole sheet. Its layout is judged from `head`, its first rows."""
    header, body = (sheet.header, head[1:]) if sheet.header else split_header(head)
    if not body:
        raise InputError("the graph is empty: list its edges, two node names to a line")
    first = body[0]
    notify_skipped([row for row in head if row.line < first.line and row != header], "a title")
    header = header or _header_in_comment(sheet, body)
    if header:
        columns = named_columns(header, body)
    else:
        columns = unnamed_columns(body)
        _check_first_line(sheet, first)
    table = _EdgeTable(sheet, header, first.line, columns)

    if not columns.others and any(row.attributes for row in body):
        weight_name = choose_weight_attribute(map(_attributes, table.rows()), options)
    else:
        weight_name = choose_weight(list(columns.others), options, columns.likely_weights)
    _notify_columns(table, weight_name, options)

    first_nodes = {first.cell(columns.source), first.cell(columns.target)}
    hint = None
    if not header and all(first_nodes.isdisjoint(row.cells) for row in body[1:]):
        hint = f"if line {first.line} is a title or header, remove it or {NAME_THE_COLUMNS}"
    with adding_hint(hint, "disconnected"):
        return graph_from_edges(_edges(table, weight_name), options, weight_name)


def _edges(table: _EdgeTable, weight_name: str | None) -> Iterator[Edge]:
    columns, type_column = table.columns, table.type_column
    weight_column = columns.others.get(weight_name or "")
    if weight_column is not None:
        cells = ((row.line, "the weight", row.cell(weight_column)) for row in table.rows())
        decimal_mark = detect_decimal_mark(cells, table.sheet.delimiter)
    for row in table.rows():
        source = name_from_cell(row.cell(columns.source), row.line)
        target = name_from_cell(row.cell(columns.target), row.line)
        if not (source and target):
            text = " ".join(row.cells).strip()[:40]
            raise InputError(f"line {row.line} ({text!r}) lacks a node: complete or remove it")
        if len(row.cells) > columns.width:
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells where {columns.width} are expected: "
                f"quote any name or number that holds the separator, or {NAME_THE_COLUMNS}"
            )
        if weight_column is None:
            weight = read_weight_attribute(source, target, _attributes(row), weight_name)
        else:
            cell = row.cell(weight_column)
            (weight,) = read_numbers([cell], decimal_mark, row.line, ["the weight"])
        edge_type = "" if type_column is None else row.cell(type_column).lower()
        yield Edge(source, target, weight, _IS_DIRECTED.get(edge_type), row.line)


def _attributes(row: Row) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(row.attributes))


def _header_in_comment(sheet: Sheet, body: list[Row]) -> Row | None:
    """Return the comment above the edges if it is a header, such as `# FromNodeId ToNodeId`."""
    comment, width = sheet.comment, usual_width(len(row.cells) for row in body)
    if comment and len(comment.cells) == width and certain_pair(comment.cells):
        return comment
    return None


def _notify_columns(table: _EdgeTable, weight_name: str | None, options: Options) -> None:
    """Say which unnamed column was taken for the weights, and which columns were not read."""
    others = table.columns.others
    if weight_name in others and not table.header and options.weight == "auto":
        number = others[weight_name] + 1
        notify(f"column {number} was read as the edges' weights; `weight: none` ignores it")
    unread = [name for name in others if name != weight_name and others[name] != table.type_column]
    if unread:
        hint = "; `weight` can name one as the weights" if weight_name is None else ""
        notify(f"left out the {plural('column', len(unread))} {listed(unread)}{hint}")


def _check_first_line(sheet: Sheet, first: Row) -> None:
    """Warn of a first line that looks like an edge, but may be a header or the graph's size."""
    if sheet.delimiter in (",", "\t") and first.cells in (["0", "1"], ["0", "1", "2"]):
        notify(f"line {first.line} was read as the edge 0 – 1; remove it if it is pandas' header")
    if len(first.cells) != 2 or not re.fullmatch(r"\d{1,4} \d{1,6}", " ".join(first.cells)):
        return
    nodes, edges = map(int, first.cells)
    rest = list(islice((row for row in sheet.rows() if row.line > first.line), edges + 1))
    names = {cell for row in rest for cell in row.cells[:2]}
    if not rest or (len(names), len(rest)) != (nodes, edges):
        return
    doubt = (
        f"line {first.line} equals the counts of the rest, {nodes} nodes and {edges} "
        f"edges: remove it if it is no edge, or else {NAME_THE_COLUMNS}"
    )
    if nodes == edges or not names.issuperset(first.cells):
        raise InputError(doubt)
    notify(f"{doubt}; it was read as an edge")

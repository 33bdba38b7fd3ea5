"""Find the header of an edge list, and the columns that hold the two nodes and the weight.

All is judged from the table's first rows: `head` includes any titles and header, and `body` has
only edges.
"""

import re
from dataclasses import dataclass
from itertools import combinations

import networkx as nx

from attention_spectra.core.errors import InputError
from attention_spectra.readers.graph_building import WEIGHT_WORDS
from attention_spectra.readers.messages import notify
from attention_spectra.readers.names import heading_words
from attention_spectra.readers.numerals import is_number
from attention_spectra.readers.rows import Row, counts_up, usual_width

MAX_TITLE_ROWS = 20
MAX_HEADINGS = 50  # further columns are not searched for the nodes
NAME_THE_COLUMNS = "add a header that names the columns `source`, `target` and, if any, `weight`"

CERTAIN_PAIRS = [("source", "target"), ("from", "to"), ("src", "dst")]
# These could also be the names of nodes, so they are headings only if no edge mentions them.
SOURCE_WORDS = {
    *("source", "from", "src", "origin", "start", "parent", "sender", "ego", "tail", "left"),
    *("first", "node", "vertex", "word", "name", "von", "quelle", "de", "origen", "origem"),
}
TARGET_WORDS = {
    *("target", "to", "dst", "dest", "destination", "tgt", "end", "child", "receiver", "alter"),
    *("recipient", "head", "right", "second", "neighbor", "neighbour", "next", "friend", "sink"),
    *("nach", "ziel", "cible", "vers", "destino"),
}
LETTER_PAIRS = [["u", "v"], ["i", "j"]]
PAIRED_ENDINGS = [["1", "2"], ["a", "b"], ["x", "y"], *LETTER_PAIRS]
# Headings of numeric columns that are not taken for weights unless the user names them.
NOT_WEIGHT_WORDS = {
    *("id", "index", "key", "row", "no", "nr", "unnamed", "edge", "label", "type", "line"),
    *("year", "date", "time", "timestamp", "distance", "length", "km", "cost"),
}


@dataclass(frozen=True)
class EdgeColumns:
    width: int
    source: int
    target: int
    others: dict[str, int]  # the remaining columns, by heading
    likely_weights: list[str]  # those of the others that may hold the weights


def certain_header(head: list[Row]) -> Row | None:
    """Return the first row with a pair of headings such as `source` and `target`."""
    return next((row for row in head[:MAX_TITLE_ROWS] if certain_pair(row.cells)), None)


def certain_pair(cells: list[str]) -> tuple[int, int] | None:
    """Return two columns headed like `source` and `target`, or `FromNodeId` and `ToNodeId`."""
    headings = [heading_words(cell) for cell in cells[:MAX_HEADINGS]]
    shortest_first = sorted(range(len(headings)), key=lambda column: len(headings[column]))
    for source, target in CERTAIN_PAIRS:
        for column in shortest_first:
            partner = [target if word == source else word for word in headings[column]]
            if source in headings[column] and partner in headings:
                return column, headings.index(partner)
    return None


def split_header(head: list[Row]) -> tuple[Row | None, list[Row]]:
    """Return the header, if there is one, and the rows of `head` from the first edge on."""
    header = certain_header(head)
    if header:
        start = head.index(header)
        body = head[start + 1 :]
        node_columns = certain_pair(header.cells) or ()
        nodes = {row.cell(column) for row in body for column in node_columns} - {""}
        has_edge_above = any(len(nodes.intersection(row.cells)) > 1 for row in head[:start])
        if not has_edge_above:
            return header, body
    for start, row in enumerate(head[:MAX_TITLE_ROWS]):
        body = head[start + 1 :]
        if body and _is_header(row, body):
            return row, body
        is_mentioned_below = any((set(row.cells) & set(other.cells)) - {""} for other in body)
        is_shaped_like_an_edge = row.filled >= 2 and len(row.cells) == _width(head)
        if is_mentioned_below or is_shaped_like_an_edge or not body:
            return None, head[start:]
    return None, head


def named_columns(header: Row, body: list[Row]) -> EdgeColumns:
    """Choose the columns by their headings."""
    headings = header.cells
    if len(headings) == _width(body) - 1 and _starts_with_row_names(body):
        headings = ["", *headings]  # R gives its row names no heading
    words = [set(heading_words(heading)) for heading in headings]
    has_row_names = len(headings) > 2 and _starts_with_row_names(body)
    named = [column for column, heading in enumerate(headings) if heading]

    pair = certain_pair(headings) or _likely_pair(headings)
    if pair is None:
        candidates = [column for column in named if not words[column] & WEIGHT_WORDS]
        if len(candidates) > 2 and has_row_names and words[0] & NOT_WEIGHT_WORDS:
            candidates = [column for column in candidates if column > 0]
        if len(candidates) not in (2, 3):
            raise InputError(f"the header names no two columns of nodes: {NAME_THE_COLUMNS}")
        pair = candidates[0], candidates[1]

    others = [column for column in named if column not in pair]
    likely = [
        column
        for column in others
        if words[column] & WEIGHT_WORDS and any(row.cell(column) for row in body)
    ]
    if not likely:  # then a lone column of numbers is taken, whatever it is called
        numeric = [
            column
            for column in others
            if not (words[column] & NOT_WEIGHT_WORDS or (column == 0 and has_row_names))
            and all(is_number(row.cell(column)) for row in body)
        ]
        likely = numeric if len(numeric) == 1 else []
    # Of two columns with one heading, the first is kept.
    by_heading = {headings[column]: column for column in reversed(others)}
    return EdgeColumns(len(headings), *pair, by_heading, [headings[column] for column in likely])


def unnamed_columns(body: list[Row]) -> EdgeColumns:
    """Choose the columns of a table without a header: perhaps row numbers, two nodes, a weight."""
    width = _width(body)
    cells = {column: [row.cell(column) for row in body] for column in range(width)}
    filled = [column for column in cells if any(cells[column])]
    if len(filled) > 2 and _starts_with_row_numbers([cells[column] for column in filled]):
        notify(f"left out column {filled[0] + 1} (row numbers)")
        filled = filled[1:]
    if len(filled) < 2:
        raise InputError(
            f"line {body[0].line} holds only {body[0].cells[-1][:40]!r}, but an edge needs two "
            "nodes: put a comma, tab or space between them"
        )
    if len(filled) == 2:
        return EdgeColumns(width, filled[0], filled[1], {}, [])
    if len(filled) == 3 and any(map(is_number, cells[filled[2]])):
        return EdgeColumns(width, filled[0], filled[1], {"weight": filled[2]}, ["weight"])
    fault = "the third column is no weight"
    if len(filled) > 3:
        fault = f"{len(filled)} columns are too many"
    raise InputError(
        f"{fault} without a header: {NAME_THE_COLUMNS}, and put commas between names that "
        "hold spaces; an adjacency table must be square"
    )


def _width(rows: list[Row]) -> int:
    return usual_width(len(row.cells) for row in rows)


def _likely_pair(cells: list[str]) -> tuple[int, int] | None:
    """Return two columns headed like `origin` and `destination`, or `person1` and `person2`."""
    headings = {column: heading_words(cell) for column, cell in enumerate(cells[:MAX_HEADINGS])}
    for left, right in combinations(filter(headings.get, headings), 2):
        first, second = headings[left], headings[right]
        share_a_stem = len(first) > 1 and first[:-1] == second[:-1]
        if (
            (share_a_stem and [first[-1], second[-1]] in PAIRED_ENDINGS)
            or first + second in LETTER_PAIRS
            or (SOURCE_WORDS.intersection(first) and TARGET_WORDS.intersection(second))
        ):
            return left, right
    return None


def _is_header(row: Row, body: list[Row]) -> bool:
    """Whether a row heads the columns, as its words show, or words above a column of numbers."""

    def stems(cells: list[str]) -> set[str]:  # so that n1 and n3 count as alike
        return {re.sub(r"\d+", "0", cell) for cell in cells} - {"", "0"}

    names = stems([cell for cell in row.cells if not is_number(cell)])
    is_unlike_edges = not any(names & stems(other.cells) for other in body)
    names_a_pair = _likely_pair(row.cells) is not None
    width = _width(body)
    if row.filled < 2 or len(row.cells) not in (width - 1, width):
        return len(row.cells) > width and names_a_pair and is_unlike_edges
    if not row.cells[0] and counts_up([other.cells[0] for other in body]):
        return True  # pandas leaves the cell above its index empty
    if row.attributes or not is_unlike_edges:
        return False
    above_numbers = [
        cell
        for column, cell in enumerate(row.cells)
        if all(is_number(other.cell(column)) for other in body)
    ]
    if above_numbers and not any(map(is_number, above_numbers)):
        return True
    nodes_are_words = not any(is_number(cell) for other in body for cell in other.cells[:2])
    return names_a_pair or (counts_up(row.cells) and nodes_are_words)


def _starts_with_row_names(body: list[Row]) -> bool:
    """Whether the first column counts up, or has distinct numbers beside nodes that are words."""
    firsts = [row.cells[0] for row in body]
    nodes_are_words = not any(is_number(row.cell(1)) for row in body)
    return counts_up(firsts) or (_are_distinct_integers(firsts) and nodes_are_words)


def _starts_with_row_numbers(columns: list[list[str]]) -> bool:
    """Whether `1 2 3` is row, node, node. It could also be node, node, weight."""
    first, second, third = columns[:3]
    if not any(map(is_number, third)):
        return _are_distinct_integers(first)
    if not counts_up(first):
        return False
    if len(columns) > 3 or not all(map(is_number, second)):
        return True
    if not (all(map(str.isdecimal, third)) and _is_simple_connected_graph(second, third)):
        return False
    if _is_simple_connected_graph(first, second):
        raise InputError(f"the first column may hold row numbers or nodes: {NAME_THE_COLUMNS}")
    return True


def _are_distinct_integers(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(map(str.isdecimal, cells))


def _is_simple_connected_graph(sources: list[str], targets: list[str]) -> bool:
    edges = set(zip(sources, targets, strict=True))
    is_simple = len(edges) == len(sources) and all(source != target for source, target in edges)
    return is_simple and nx.is_connected(nx.Graph(list(edges)))

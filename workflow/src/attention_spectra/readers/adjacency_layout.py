"""Recognise an adjacency table among rows of cells, and find its weights and its nodes' names.

The names may stand above the columns, beside the rows, on both sides or on neither. A table of two
or three rows could just as well be an edge list, so it must show more evidence than a larger one.
"""

import re
from typing import NamedTuple

import numpy as np

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.chains import is_stochastic
from attention_spectra.readers.edge_columns import MAX_TITLE_ROWS, NAME_THE_COLUMNS, certain_header
from attention_spectra.readers.graph_building import check_node_count
from attention_spectra.readers.messages import notify
from attention_spectra.readers.names import name_from_cell
from attention_spectra.readers.numerals import is_number
from attention_spectra.readers.rows import Row, counts_up

WIDEST_EDGE_LIST = 4  # without a header: a row number, two nodes and a weight
NO_EDGE = ("", "-", "–", "—")  # cells that stand for the weight 0


class Square(NamedTuple):
    """The parts of an adjacency table."""

    rows: list[Row]  # with only the weights
    names: list[str] | None = None  # in the order of the rows
    column_order: list[int] | None = None  # each row's column, if they are ordered differently
    header: Row | None = None


def find_square(head: list[Row]) -> Square | None:
    """Return the adjacency table that fills these rows, or None if they are no such table."""
    if head[-1].attributes:
        return None
    margin = min(next(k for k, cell in enumerate(row.cells) if cell) for row in head[-2:])
    rows = [Row(row.line, row.cells[margin:]) for row in head if row.cells[margin:]]
    square = _named_on_both_sides(rows) or _with_text_on_the_right(rows)
    if square is None and certain_header(head) is None:
        return _named_on_one_side_or_none(rows)
    return square


def _named_on_both_sides(rows: list[Row]) -> Square | None:
    for start, header in enumerate(rows[:MAX_TITLE_ROWS]):
        body = rows[start + 1 :]
        if _could_name_columns(header, body) and (square := _match_names(header, body)):
            return square
    return None


def _could_name_columns(header: Row, body: list[Row]) -> bool:
    """Whether `body` is a square of weights with a name beside each row, under `header`."""
    size = len(body)
    if size < 2 or len(header.cells) not in (size, size + 1) or not _holds_weights(body, start=1):
        return False
    above = header.cells[-size:]
    if len(set(above)) < size and all(map(is_number, above)):
        return False
    if len(header.cells) > size:
        return not is_number(header.cells[0])  # otherwise it is a row of weights, or an edge
    return max(len(row.cells) for row in body) > size  # otherwise no names stand beside the rows


def _match_names(header: Row, body: list[Row]) -> Square | None:
    """Pair the names above the columns with those beside the rows."""
    size = len(body)
    above = [name_from_cell(cell, header.line) for cell in header.cells[-size:]]
    beside, weights = _first_column(body), _without_first_column(body)
    for spelling in (str, str.casefold):
        if sorted(map(spelling, above)) == sorted(map(spelling, beside)):
            column_of = {spelling(name): column for column, name in enumerate(above)}
            return Square(weights, beside, [column_of[spelling(name)] for name in beside], header)

    corner = header.cells[0] if len(header.cells) > size else ""
    if certain_header([header]) or (size < WIDEST_EDGE_LIST and corner):
        return None
    is_no_edge_list = size >= WIDEST_EDGE_LIST or _looks_like_adjacency(weights)
    if _are_default_labels(beside) and is_no_edge_list:
        return Square(weights, above, header=header)
    # R rewrites `São Paulo` as `São.Paulo` and `7` as `X7`, but only above the columns.
    as_in_r = [re.sub(r"^(?=\d)", "X", re.sub(r"[^\w.]", ".", name)) for name in beside]
    if _are_default_labels(above) or above == as_in_r:
        return Square(weights, beside, header=header) if is_no_edge_list else None

    share_most_names = size > 2 and 2 * len(set(above) & set(beside)) >= size
    if share_most_names or _looks_like_adjacency(weights):
        only_beside = [name for name in beside if name not in above]
        only_above = [name for name in above if name not in beside]
        examples = " and ".join(map(repr, sorted(only_beside[:1] + only_above[:1])))
        raise InputError(
            f"the rows and columns name different nodes ({examples}): give each node one row and "
            "one column, spelt alike"
        )
    return None


def _with_text_on_the_right(rows: list[Row]) -> Square | None:
    """Handle a last column that holds remarks, or the rows' names."""
    last = len(rows[-1].cells) - 1
    if last < 2 or is_number(rows[-1].cells[last]):
        return None
    square = _named_on_both_sides([Row(row.line, row.cells[:last]) for row in rows])
    if square:
        notify("left out the last column (text)")
        return square
    names_first = [Row(row.line, [row.cell(last), *row.cells[:last]]) for row in rows]
    return _named_on_both_sides(names_first)


def _named_on_one_side_or_none(rows: list[Row]) -> Square | None:
    width = max(len(row.cells) for row in rows[-3:])
    start = next(index for index, row in enumerate(rows) if len(row.cells) == width)
    if any(is_number(row.cells[0]) for row in rows[:start]):
        return None  # the shorter rows above are no titles, so the table is ragged
    table = rows[start:]
    first, *rest = table
    if not rest or not _holds_weights(rest, start=1):
        return None
    names_beside = not all(_is_weight(row.cells[0]) for row in rest)
    names_above = not all(map(_is_weight, first.cells[1:]))

    if len(rest) == width and not names_beside and (names_above or counts_up(first.cells)):
        if width >= WIDEST_EDGE_LIST or _looks_like_adjacency(rest):
            names = [name_from_cell(cell, first.line) for cell in first.cells]
            return Square(rest, names, header=first)
    elif len(table) == width - 1 and len(table) > 2 and not names_above:
        weights = _without_first_column(table)
        if names_beside or (counts_up(_first_column(table)) and _looks_like_adjacency(weights)):
            return Square(weights, _first_column(table))
    elif len(table) == width and not names_beside and not names_above:
        is_adjacency = width >= WIDEST_EDGE_LIST or _small_square_is_adjacency(table)
        return Square(table) if is_adjacency else None

    second_column_has_weights = any(_is_weight(row.cell(1)) for row in rest)
    if width > WIDEST_EDGE_LIST and _holds_weights(rest, start=2) and second_column_has_weights:
        check_node_count(width - 1)
        height = len(rest) if names_above else len(table)
        columns = width - 1 if names_beside else width
        raise InputError(
            f"the table has {height} rows and {columns} columns of numbers: an adjacency table "
            f"must be square, with no totals or units; for an edge list, {NAME_THE_COLUMNS}"
        )
    return None


def _small_square_is_adjacency(rows: list[Row]) -> bool:
    """Decide what two or three rows of as many numbers are, or refuse them if that is unclear."""
    if _looks_like_adjacency(rows):
        return True
    if not all(is_number(cell) for row in rows for cell in row.cells[:2]):
        return False
    pairs = {frozenset(row.cells[:2]) for row in rows}
    are_edges = all(len(pair) == 2 and all(map(str.isdecimal, pair)) for pair in pairs)
    if len(pairs) < len(rows) or not are_edges:
        raise InputError(
            f"these {len(rows)} × {len(rows)} numbers may be an adjacency table or an edge list: "
            f"put the nodes' names above and beside them, or {NAME_THE_COLUMNS}"
        )
    notify("read as an edge list; an adjacency table this small needs node names")
    return False


def _looks_like_adjacency(rows: list[Row]) -> bool:
    """Whether a square of numbers holds transition probabilities, or has 0 along its diagonal."""
    cells = [[row.cell(column).replace(",", ".") for column in range(len(rows))] for row in rows]
    if all(re.fullmatch(r"[01]?\.\d+(e.\d+)?|[01]", cell) for row in cells for cell in row):
        probabilities = np.array(cells, dtype=float)
        could_be_node_numbers = not (probabilities[:, :2] % 1).any()
        if is_stochastic(probabilities) and not could_be_node_numbers:
            return True
    diagonal = [row.cell(index) for index, row in enumerate(rows)]
    return all(re.fullmatch(r"[-–—]?|0([.,]0*)?(e.0+)?", cell) for cell in diagonal)


def _holds_weights(rows: list[Row], start: int) -> bool:
    """Whether the cells from column `start` on are mostly numbers. The others are faults."""
    cells = [cell for row in rows[:20] for cell in row.cells[start:][:50] if cell not in NO_EDGE]
    return bool(cells) and sum(map(is_number, cells)) >= 0.75 * len(cells)


def _is_weight(cell: str) -> bool:
    return is_number(cell) or cell in NO_EDGE


def _are_default_labels(names: list[str]) -> bool:
    """Whether these are the labels that pandas and R make up: 0, 1, 2 or V1, V2, V3."""
    return counts_up([re.sub(r"^[VX](?=\d)", "", name) for name in names])


def _first_column(rows: list[Row]) -> list[str]:
    return [name_from_cell(row.cells[0], row.line) for row in rows]


def _without_first_column(rows: list[Row]) -> list[Row]:
    return [Row(row.line, row.cells[1:]) for row in rows]

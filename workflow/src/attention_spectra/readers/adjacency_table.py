"""Read a graph from an adjacency table: a square of weights, from each row to each column."""

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.readers.adjacency_layout import NO_EDGE, Square, find_square
from attention_spectra.readers.graph_building import Options, check_node_count, graph_from_matrix
from attention_spectra.readers.messages import notify
from attention_spectra.readers.numerals import detect_decimal_mark, read_numbers
from attention_spectra.readers.rows import Row, Sheet, notify_skipped

_TOTALS = ("total", "totals", "sum", "all", "grand total")


def read_adjacency_table(sheet: Sheet, head: list[Row], options: Options) -> Graph | None:
    """Return the graph, or None if the sheet is no adjacency table.

    `head` is the sheet's first rows: enough of them to hold the largest table that is allowed.
    """
    square = find_square(head)
    if square is None:
        return None
    first_line = (square.header or square.rows[0]).line
    notify_skipped([row for row in head if row.line < first_line], "a title")
    size = len(square.rows)
    check_node_count(size)
    if square.names is None:
        notify("read as an adjacency table without names, so its nodes get nouns")
    words = square.names or NOUNS[:size]
    weights = _read_weights(square, sheet.delimiter)
    if words[-1].lower() in _TOTALS and np.allclose(weights[-1], weights[:-1].sum(axis=0)):
        raise InputError(f"the row and the column {words[-1]!r} hold totals: remove them")
    return graph_from_matrix(words, weights, options)


def _read_weights(square: Square, delimiter: str) -> Floats:
    size = len(square.rows)
    for row in square.rows:
        if len(row.cells) > size or (square.header is None and len(row.cells) < size):
            raise InputError(
                f"line {row.line} has {len(row.cells)} weights, but there are {size} rows: an "
                "adjacency table must be square"
            )
    order = square.column_order or range(size)
    rows = [Row(row.line, [row.cell(column) for column in order]) for row in square.rows]
    columns = [f"column {name!r}" for name in square.names or range(1, size + 1)]
    all_cells = ((row.line, columns[k], cell) for row in rows for k, cell in enumerate(row.cells))
    decimal_mark = detect_decimal_mark(all_cells, delimiter)

    weights = np.zeros((size, size))
    for index, row in enumerate(rows):
        cells = ["0" if cell in NO_EDGE else cell for cell in row.cells]
        weights[index] = read_numbers(cells, decimal_mark, row.line, columns)
    is_blank = np.array([[cell in NO_EDGE for cell in row.cells] for row in rows])
    if is_blank[np.triu_indices(size, 1)].all() or is_blank[np.tril_indices(size, -1)].all():
        notify("only one triangle is filled in, so it was mirrored")
        return weights + weights.T - np.diag(weights.diagonal())
    return weights

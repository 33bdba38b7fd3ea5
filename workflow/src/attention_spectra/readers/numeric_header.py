"""Tell whether the first row of numbers in a table is a sample, or the headings of its columns.

Headings can be numbers: years, wavelengths, or the 0, 1, 2 that pandas writes by default. In every
function here, `first` is that row, `below` the rows after it, and `numeric` the indices of the
columns that hold numbers.
"""

import re
from itertools import pairwise

from attention_spectra.readers.numerals import parse_number
from attention_spectra.readers.rows import Row
from attention_spectra.readers.sample_columns import is_label_column

INSPECTED_ROWS = 20


def is_numeric_header(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether the row clearly holds headings."""
    if not below:
        return False
    return (
        _names_a_label_column(first, below, numeric)
        or _is_evenly_spaced_header(first, below, numeric)
        or (_is_only_sorted_row(first, below, numeric) and _is_far_off(first, below, numeric))
    )


def may_be_numeric_header(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether the row is unlike the rest in some way, so that the user should have a look."""
    if len(below) < 2:
        return False
    # Fewer than five values are too often sorted by chance.
    is_sorted = len(numeric) >= 5 and _is_only_sorted_row(first, below, numeric)
    return is_sorted or _is_far_off(first, below, numeric)


def _names_a_label_column(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether whole numbers stand beside the heading of a label, as in `id,2019,2023`."""
    if not all(first.cell(k).isdecimal() for k in numeric):
        return False
    return any(
        is_label_column(cell, []) and all(cell != row.cell(k) for row in below)
        for k, cell in enumerate(first.cells)
    )


def _is_evenly_spaced_header(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether the row has years, pandas' 0, 1, 2, or six or more whole numbers in even steps."""
    values = _evenly_rising_values(first, numeric)
    if not values:
        return False
    if len(values) > 2 and any(_evenly_rising_values(row, numeric) for row in below[:3]):
        return False
    cells_below = [row.cell(k) for row in below[:INSPECTED_ROWS] for k in numeric]
    if all(1900 <= value <= 2100 for value in values):
        return not any(re.fullmatch(r"(19|20)\d\d|2100", cell) for cell in cells_below)
    all_whole_below = all(cell.lstrip("-").isdecimal() for cell in cells_below)
    return len(values) >= 6 or (values[:2] == [0, 1] and not all_whole_below)


def _evenly_rising_values(row: Row, numeric: list[int]) -> list[int]:
    """Return the row's numbers if they are whole and rise in equal steps, and otherwise []."""
    cells = [row.cell(k) for k in numeric]
    if not all(re.fullmatch(r"\d{1,9}", cell) for cell in cells):
        return []
    values = list(map(int, cells))
    steps = {after - before for before, after in pairwise(values)}
    return values if len(steps) == 1 and min(steps) > 0 else []


def _is_only_sorted_row(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether three or more numbers keep rising or keep falling, unlike most rows below."""

    def is_sorted(row: Row) -> bool:
        values = _values([row.cell(k) for k in numeric])
        rises = all(before < after for before, after in pairwise(values))
        falls = all(before > after for before, after in pairwise(values))
        return len(values) >= 3 and (rises or falls)

    rows = below[:INSPECTED_ROWS]
    return is_sorted(first) and 2 * sum(map(is_sorted, rows)) < len(rows)


def _is_far_off(first: Row, below: list[Row], numeric: list[int]) -> bool:
    """Whether every number lies outside its column's range, by more than that range's width."""
    for k in numeric:
        value, others = _values([first.cell(k)]), _values([row.cell(k) for row in below])
        if not value or len(others) < 2:
            return False
        low, high = min(others), max(others)
        if low - (high - low) <= value[0] <= high + (high - low):
            return False
    return True


def _values(cells: list[str]) -> list[float]:
    """Return the numbers among the cells, with either decimal mark: the file's is not known yet."""
    values = []
    for cell in cells:
        value = parse_number(cell, ".")
        if value is None:
            value = parse_number(cell, ",")
        if value is not None:
            values.append(value)
    return values

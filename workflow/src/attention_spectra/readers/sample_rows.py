"""Turn a `Sheet` of text cells into a data frame of samples, with one float per measurement.

The header and the columns are judged from the table's first rows. The rows are then read one at a
time, so that a large table never exists in memory as cells of text.
"""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from attention_spectra.core.errors import InputError
from attention_spectra.readers.delimited_text import COMMENT
from attention_spectra.readers.delimiters import SPACES
from attention_spectra.readers.messages import notify
from attention_spectra.readers.numerals import (
    detect_decimal_mark,
    is_missing,
    is_number,
    read_numbers,
)
from attention_spectra.readers.rows import Row, Sheet, check_cell_count, notify_skipped
from attention_spectra.readers.sample_columns import (
    NO_VALUES,
    TEXT,
    choose_columns,
    columns_to_leave_out,
)
from attention_spectra.readers.sample_header import column_headings, split_header

HEAD_CELLS = 50_000  # the layout is judged from about this many cells,
MIN_HEAD_ROWS = 12  # and from at least this many rows
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?", re.IGNORECASE)


@dataclass(frozen=True)
class _Layout:
    first_line: int  # of the samples
    headings: list[str]  # one for each column, "" where there is none
    left_out: dict[int, str]  # the reason for each column that is not read by default

    def describe(self, column: int) -> str:
        """Name a column for a message, by its heading or else by its number."""
        heading = self.headings[column]
        return f"column {heading!r}" if heading else f"column {column + 1}"


def samples_from_sheet(
    sheet: Sheet, requested: list[str], allow_missing: bool, has_header: bool | None
) -> pd.DataFrame:
    """Read the `requested` columns, or by default all measurements, with the rows' names as index.

    With `allow_missing`, a row that lacks a value becomes NaN throughout. Otherwise it is refused.
    `has_header` is the user's `header` option, with None for "auto".
    """
    layout = _find_layout(sheet, has_header)
    measurements = [k for k in range(len(layout.headings)) if k not in layout.left_out]
    chosen = choose_columns(layout.headings, measurements, requested)
    descriptions = [layout.describe(k) for k in chosen]
    unread = {k: reason for k, reason in layout.left_out.items() if k not in chosen}
    labels: dict[int, list[str]] = {k: [] for k, reason in unread.items() if reason != NO_VALUES}
    assumed_empty = [] if requested else [k for k in unread if k not in labels]
    decimal_mark = _decimal_mark(sheet, layout, list(chosen))

    values = array("d")
    footer: list[Row] = []
    for count, row in enumerate(_sample_rows(sheet, layout, footer), start=1):
        _check_row(row, layout, assumed_empty)
        check_cell_count(count * (len(chosen) + len(labels)))
        cells = [row.cell(k) for k in chosen]
        if allow_missing and any(map(is_missing, cells)):
            values.extend([np.nan] * len(cells))
        else:
            values.extend(read_numbers(cells, decimal_mark, row.line, descriptions))
        for k, column in labels.items():
            column.append(row.cell(k))
    notify_skipped([row for row in footer if any(row.cells)], "a total or a footnote")
    _notify_left_out(layout, unread)

    table = np.frombuffer(values).reshape(-1, len(chosen))
    return pd.DataFrame(table, _row_index(labels, layout, len(table)), list(chosen.values()))


def _row_index(labels: dict[int, list[str]], layout: _Layout, count: int) -> pd.Index:
    """The rows' names. Each column of labels that repeat, such as species, is a further level."""
    unique = [cells for cells in labels.values() if len(set(cells)) == count]
    names = unique[0] if unique else row_numbers(count)
    groups = {k: cells for k, cells in labels.items() if len(set(cells)) < count}
    if not groups:
        return pd.Index(names)
    headings = [layout.headings[k] or f"column {k + 1}" for k in groups]
    return pd.MultiIndex.from_arrays([names, *groups.values()], names=[None, *headings])


def row_numbers(count: int) -> list[str]:
    """Return "1", "2", …, the names of rows that have no others."""
    return [str(number) for number in range(1, count + 1)]


def _find_layout(sheet: Sheet, has_header: bool | None) -> _Layout:
    head, cell_count = [], 0
    for row in _without_footer(sheet.rows(), footer=[]):
        head.append(row)
        cell_count += len(row.cells)
        if cell_count > HEAD_CELLS and len(head) >= MIN_HEAD_ROWS:
            break
    if head in ([], [sheet.header]):
        raise InputError("the table has only totals: give one row per sample")
    header, samples = split_header(sheet, head, has_header)
    headings = column_headings(header, samples)
    left_out = columns_to_leave_out(headings, samples, header is not None, sheet.has_index)
    first_line = sheet.header.line + 1 if sheet.header else samples[0].line
    return _Layout(first_line, headings, left_out)


def _sample_rows(sheet: Sheet, layout: _Layout, footer: list[Row]) -> Iterator[Row]:
    """Yield the rows that are samples, and collect the totals and notes after them in `footer`."""

    def is_sample(row: Row) -> bool:
        looks_like_comment = sheet.delimiter == SPACES and COMMENT.fullmatch(row.cells[0])
        if looks_like_comment and is_number(row.cells[-1]):  # among word vectors, `#` is a word
            return layout.left_out.get(0) == TEXT and len(row.cells) == len(layout.headings)
        return row.line >= layout.first_line

    return _without_footer(filter(is_sample, sheet.rows(doubtful=True)), footer)


def _without_footer(rows: Iterable[Row], footer: list[Row]) -> Iterator[Row]:
    """Yield the rows, except for the totals, notes and empty rows at the end.

    Those wait in `footer`. If a sample follows them, they were no footer and are yielded after all.
    """
    has_several_columns = False
    for row in rows:
        first = row.cells[0]
        is_lone_cell = has_several_columns and len(row.cells) == 1
        is_note = is_lone_cell and not is_missing(first) and not is_number(first)
        if is_note or not any(row.cells) or _TOTAL.fullmatch(first):
            footer.append(row)
        else:
            has_several_columns = len(row.cells) > 1
            yield from footer
            footer.clear()
            yield row


def _decimal_mark(sheet: Sheet, layout: _Layout, columns: list[int]) -> str:
    rows = _sample_rows(sheet, layout, footer=[])
    with_marks = (row for row in rows if re.search("[.,]", "".join(row.cells)))
    descriptions = {k: layout.describe(k) for k in columns}
    cells = ((row.line, descriptions[k], row.cell(k)) for row in with_marks for k in columns)
    return detect_decimal_mark(cells, sheet.delimiter)


def _check_row(row: Row, layout: _Layout, assumed_empty: list[int]) -> None:
    """Refuse a row that contradicts what the table's first rows showed."""
    if len(row.cells) > len(layout.headings):
        raise InputError(
            f"line {row.line} has {len(row.cells)} cells for {len(layout.headings)} columns: "
            "remove the extra ones, or quote a cell that holds the separator"
        )
    for column in assumed_empty:
        if is_number(row.cell(column)):
            raise InputError(
                f"there is no value for {layout.describe(column)} in line {layout.first_line}, nor "
                f"until line {row.line}: say in `columns` whether it is a measurement"
            )


def _notify_left_out(layout: _Layout, unread: dict[int, str]) -> None:
    """Name the columns that were not read, except blank ones that have no heading either."""
    columns = [
        f"{layout.describe(k)} ({reason})"
        for k, reason in unread.items()
        if layout.headings[k] or reason != NO_VALUES
    ]
    if columns:
        more = f" and {len(columns) - 20} more" if len(columns) > 20 else ""
        notify(f"left out {', '.join(columns[:20])}{more}")

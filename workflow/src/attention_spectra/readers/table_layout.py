"""Where a table's samples start, and which of its columns are measurements."""

import re
from itertools import pairwise
from typing import NamedTuple

from attention_spectra.core.errors import InputError
from attention_spectra.readers.numerals import MISSING, is_number, parse_number
from attention_spectra.readers.sheets import (
    Row,
    Sheet,
    counts_rows,
    heading_words,
    say_skipped,
    usual,
)
from attention_spectra.readers.user_files import say

# Columns under these headings, in lower case, are left out: always, or if they hold whole numbers.
LABELS = "id|target|labels?|class|classes"
_INDICES = (
    "index|idx|row|rowid|rownames|nr|obs|observation|sample|subject|patient|participant|case|"
    "record|serial|category|cluster|digit|group|kind|outcome|species|type|variety|diagnosis|"
    "cultivar|batch|fold|split|name|date"
)
WHOLE_LABELS = rf"unnamed.*|.* ({LABELS})|({LABELS}|{_INDICES})( (no|nr|number|num|index))?"
DISTINCT_LABELS = r"id .*|no"  # `NO` may be nitric oxide, but then its values repeat
FEWEST_COUNTED_ROWS = 8  # fewer could count up by chance


class Layout(NamedTuple):
    first_line: int  # of the samples
    headings: list[str]  # one per column, empty where there is none
    left_out: dict[int, str]  # column → why


def find_layout(sheet: Sheet, head: list[Row], has_header: bool | None) -> Layout:
    """Judged from `head`, the table's first rows."""
    lower = head[len(head) // 2 :]
    numeric = [k for k in range(max(len(row.cells) for row in lower)) if _numeric(lower, k)]
    if not numeric:
        split = f", with {sheet.delimiter!r} taken as its separator" * bool(sheet.delimiter)
        raise InputError(
            f"the table has no column of numbers{split}: give one row of numbers per sample"
        )
    header: Row | None
    if sheet.header or (has_header and head[1:]):
        header, body = head[0], head[1:]
    elif has_header is False:
        header, body = None, head
    else:
        header, body = _split_header(sheet, head, numeric)
    headings = _headings(header, body)
    columns = [[row.cell(k) for row in body] for k in range(len(headings))]
    filled = [k for k, cells in enumerate(columns) if not all(map(MISSING.fullmatch, cells))]
    left_out = dict.fromkeys(set(range(len(headings))) - set(filled), "no values")
    for k in filled:
        first = k == filled[0] and len(filled) > (1 if header else 2)
        counts = counts_rows(columns[k])
        counts_long = first and counts and len(body) >= FEWEST_COUNTED_ROWS
        if not _numeric(body, k):
            left_out[k] = "text"
        elif not headings[k] and (first or counts if header else counts_long):
            left_out[k] = "row numbers"
        elif _is_label(headings[k], columns[k]) or (sheet.indexed and k == 0):
            left_out[k] = "labels or identifiers"
        elif counts_long:
            say(f"column {headings[k]!r} counts the rows, and is kept unless `columns` omits it")
    return Layout(
        sheet.header.line + 1 if sheet.header else body[0].line,
        headings,
        dict(sorted(left_out.items())),
    )


def _numeric(rows: list[Row], column: int) -> bool:
    """Half is enough: a stray word among numbers is a fault to report, not a label."""
    cells = [cell for row in rows if not MISSING.fullmatch(cell := row.cell(column))]
    return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)


def _is_label(heading: str, cells: list[str]) -> bool:
    words = "no" if heading in ("#", "№") else " ".join(heading_words(heading))
    values = [parse_number(cell, ".") for cell in cells if is_number(cell)]
    whole = all(value is not None and value.is_integer() for value in values)
    distinct = whole and len(set(values)) == len(values)
    rules = {LABELS: True, WHOLE_LABELS: whole, DISTINCT_LABELS: distinct}
    return any(applies and re.fullmatch(pattern, words) for pattern, applies in rules.items())


def _split_header(
    sheet: Sheet, head: list[Row], numeric: list[int]
) -> tuple[Row | None, list[Row]]:
    def numbers(row: Row) -> int:
        return sum(is_number(row.cell(k)) for k in numeric)

    def words(row: Row) -> int:
        return sum(not MISSING.fullmatch(row.cell(k)) for k in numeric) - numbers(row)

    def heads_columns(row: Row) -> bool:
        named = sum(map(bool, row.cells))
        if not row.cells[0] and counts_rows([r.cells[0] for r in head if r.line > row.line]):
            return True  # above pandas' index
        if words(row) > numbers(row):
            return named == len(numeric) or (named > 1 and 2 * named >= len(numeric))
        return words(row) > 0 and any(_is_label(cell, []) for cell in row.cells)

    def is_faulty_sample(row: Row) -> bool:
        if header:
            is_units = numbers(row) == 0 and (words(row) > 0 or set(row.cells) <= {"", "-"})
            return row.line > header.line and not is_units
        return is_number(row.cells[0]) or len(row.cells) > max(numeric[-1], 1)

    first, *rest = head
    # word2vec opens with its numbers of rows and of dimensions.
    if (
        rest
        and first.cells[1:] == [str(len(numeric))]
        and first.cells[0].isdecimal()
        and numeric[0]
    ):
        say_skipped([first], "the table's size")
        head = rest
    fullest = max(map(numbers, head))
    start = next(k for k, row in enumerate(head) if numbers(row) == fullest)
    # Of group names, column names and units, the column names differ most among themselves.
    candidates = filter(heads_columns, head[:start])
    header = max(candidates, key=lambda row: len(set(row.cells) - {""}), default=None)
    if header is None and _numbers_are_headings(head[start], head[start + 1 :], numeric):
        header, start = head[start], start + 1
        say(f"line {header.line} was read as column names, not as a sample")
    start = next((k for k in range(start) if is_faulty_sample(head[k])), start)
    if header is None and start and sheet.delimiter != " " and len(head[start - 1].cells) > 1:
        above = head[start - 1]  # a few names, which `_headings` refuses, or else a title
        header = above if all(map(str.isidentifier, above.cells)) else None
    say_skipped([row for row in head[:start] if row is not header], "titles or units")
    comment = sheet.comment
    if header is None and comment and len(comment.cells) == len(head[start].cells):
        header = None if all(map(is_number, comment.cells)) else comment
    return header, head[start:]


def _numbers_are_headings(first: Row, rest: list[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers names the columns: pandas' 0, 1, 2, or years, or wavelengths."""

    def even_steps(row: Row) -> list[int]:
        values = [int(cell) for k in numeric if re.fullmatch(r"\d{1,9}", cell := row.cell(k))]
        steps = {b - a for a, b in pairwise(values)}
        return values if len(values) == len(numeric) and len(steps) == 1 and min(steps) > 0 else []

    if (
        rest
        and all(first.cell(k).isdecimal() for k in numeric)
        and any(
            _is_label(cell, []) and all(cell != row.cell(k) for row in rest)
            for k, cell in enumerate(first.cells)
        )
    ):
        return True  # as in `id,2019,2023`
    values = even_steps(first)
    if not (rest and values) or (len(values) > 2 and any(map(even_steps, rest[:3]))):
        return False
    below = [row.cell(k) for row in rest[:20] for k in numeric]
    if all(1900 <= value <= 2100 for value in values):
        return not any(re.fullmatch(r"(19|20)\d\d|2100", cell) for cell in below)
    whole = all(cell.lstrip("-").isdecimal() for cell in below)
    return len(values) >= 6 or (values[:2] == [0, 1] and not whole)


def _headings(header: Row | None, body: list[Row]) -> list[str]:
    width, names = usual(len(row.cells) for row in body), header.cells if header else []
    if header and len(names) < width:
        firsts = [row.cells[0] for row in body]
        distinct = len(set(firsts)) == len(firsts)
        if len(names) == width - 1 and counts_rows([row.cells[-1] for row in body]):
            return [*names, ""]
        if (
            len(names) == width - 1
            and distinct
            and all(c.isdecimal() or not is_number(c) for c in firsts)
        ):
            return ["", *names]  # R gives its row names no heading at all
        if any(map(is_number, body[0].cells[width - 1 :])):
            raise InputError(
                f"line {header.line} names {len(names)} of {width} columns: name them all, or "
                "start the line with `# `, and quote any number that holds the separator"
            )
    return names + [""] * (width - len(names))

"""Split CSV and similar text into a `Sheet` of rows and cells, leaving out comments.

Python's `csv` module does the splitting. The code around it deals with what that module does not
know: comments, Markdown tables, columns lined up with spaces, and the edge lists of networkx.
"""

import csv
import re
from collections.abc import Container, Iterator
from itertools import islice

from attention_spectra.core.errors import InputError
from attention_spectra.readers.delimiters import SPACES, detect_delimiter
from attention_spectra.readers.messages import notify
from attention_spectra.readers.numerals import is_number
from attention_spectra.readers.rows import (
    Row,
    Sheet,
    check_cell_count,
    check_not_empty,
    make_rows,
    notify_skipped,
    usual_width,
)
from attention_spectra.readers.unsupported_formats import refuse_unsupported_formats

INSPECTED_LINES = 200  # the delimiter and the table's width are judged from this many

# `# note` is a comment, but `C#`, `#tag` and a column headed `#` are text.
COMMENT = re.compile(r" *(?:#+|%+|//)(?: |$)|%%")
COMMENT_OR_NAME = "a comment; if it is a row, put quotes around its first cell"
# `% fat` and `# of rooms` start like comments, but may name a row or a column.
_MARKED_NAME = re.compile(r" *(%|# of) ")
# `#note` is a comment only if it does not fit the table. A spreadsheet's `#N/A` never is one.
_UNSPACED_COMMENT = re.compile(r"#(?!(N/A|NV|#+|[A-Z/0]+[!?])$)")
# A blank line, a Markdown fence, Excel's `sep=;`, or a rule such as `|---|---|`.
_DECORATION = re.compile(r'\s*$|```|"?sep=."?\s*$|(?=.*[-=]{3})[-+|:= ]*$')
# By delimiter, lines that look blank or like comments but may be samples: a row of empty cells,
# and the vector of a word such as `#`.
_DOUBTFUL_LINES = {"\t": r" *\t\s*", SPACES: r"(#+|%+|//)( -?\d+(\.\d+)?(e[-+]?\d+)?){2,}\s*"}
# networkx puts no quotes around nodes such as `(0, 1)`, nor around `{'weight': 2, 'x': 1}`.
_TUPLE_NODES = re.compile(r'^(\([^()",]+, [^()"]+\))(.)(\([^()",]+, [^()"]+\))')
_EDGE_ATTRIBUTES = re.compile(r"(?<=[\s,;|])\{(?:'.*)?\}(?= *$)")
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\x00\x1a]")


def text_sheet(text: str, delimiter: str = "") -> Sheet:
    """Read text whose lines end in newlines. The delimiter is detected unless it is given."""
    text = _INVISIBLE.sub("", text)
    refuse_unsupported_formats(text)
    check_cell_count(text.count("\n") - 1)  # before any loop over the lines
    if not delimiter:
        first_lines = islice(filter(_is_content, _lines(text)), INSPECTED_LINES)
        delimiter = detect_delimiter(list(first_lines))
    first_rows = [Row(*split) for split in islice(_split(text, delimiter), INSPECTED_LINES)]
    width = usual_width(len(row.cells) for row in first_rows)
    _check_table_size(text, delimiter, width)
    marked_rows = _rows_with_marked_names(text, delimiter, first_rows, width)

    def rows(doubtful: bool = False) -> Iterator[Row]:
        pattern = _DOUBTFUL_LINES.get(delimiter) if doubtful else None
        lines = (
            (line, cells)
            for line, cells in _split(text, delimiter, marked_rows, pattern)
            if len(cells) == width or not _UNSPACED_COMMENT.match(cells[0])
        )
        return make_rows(lines, empty_as="" if doubtful else None)

    sheet = Sheet(rows, delimiter, _comment_above_table(text, delimiter, marked_rows))
    check_not_empty(sheet)
    return sheet


def _check_table_size(text: str, delimiter: str, width: int) -> None:
    """Refuse a huge table by counting characters, which is far quicker than splitting its lines."""
    lines, delimiters = text.count("\n"), text.count(delimiter)
    if delimiter == SPACES:
        delimiters += text.count("\t")
    # Blank lines inflate the first count, and padding or quoted delimiters the second.
    cells = min(lines * width, lines + delimiters)
    check_cell_count(cells - width)  # one line may be a header


def _lines(text: str) -> Iterator[str]:
    """Yield each line, with quotes added where networkx omits them."""
    for match in re.finditer(r".+\n?|\n", text):
        line = match[0]
        if line.rstrip(" \n").endswith("}"):
            line = _EDGE_ATTRIBUTES.sub(lambda cell: '"' + cell[0].replace('"', "") + '"', line)
        yield _TUPLE_NODES.sub(r'"\1"\2"\3"', line)


def _is_content(line: str) -> bool:
    return not (COMMENT.match(line) or _DECORATION.match(line))


def _split(
    text: str, delimiter: str, keep_lines: Container[int] = (), keep_pattern: str | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's line number and raw cells.

    Comments and decorations are left out, unless their number is in `keep_lines` or they match
    `keep_pattern`.
    """
    row_lines: list[int] = []  # the lines of the current row: several, while a quote is open

    def is_kept(number: int, line: str) -> bool:
        return number in keep_lines or bool(keep_pattern and re.fullmatch(keep_pattern, line))

    def lines_for_csv() -> Iterator[str]:
        for number, line in enumerate(_lines(text), start=1):
            if row_lines or _is_content(line) or is_kept(number, line):
                if delimiter == SPACES:
                    line = _tidy_spaced_line(line, starts_row=not row_lines)
                row_lines.append(number)
                yield line
        if row_lines:  # csv would accept a quote that is still open at the end
            raise csv.Error

    try:
        for cells in csv.reader(lines_for_csv(), delimiter=delimiter, skipinitialspace=True):
            yield row_lines[0], cells or [""]
            row_lines.clear()
    except csv.Error:
        raise InputError(
            f'line {row_lines[0]} opens a quote (") that is never closed, or has a cell that is '
            "far too long: correct it"
        ) from None


def _tidy_spaced_line(line: str, starts_row: bool) -> str:
    """Prepare a line of space-separated cells for `csv`, and drop a closing `# remark`."""
    line = line.replace("\t", " ").strip() + "\n"
    if starts_row:  # among word vectors, a lone quote is a word
        line = re.sub(r'^" (?=[^"]*$)', '"""" ', line)
    return line if '"' in line else line.partition(" # ")[0]


def _rows_with_marked_names(
    text: str, delimiter: str, first_rows: list[Row], width: int
) -> set[int]:
    """Return the numbers of the lines, such as `% fat,1.5,2`, that only look like comments.

    Such a line has the table's width and holds a number, and the table's rows start with names.
    Any other comment of that width inside the table is skipped with a notice.
    """
    if delimiter == SPACES or not first_rows:
        return set()
    has_row_names = not is_number(first_rows[-1].cells[0].strip())
    rows, comments = [], []
    for row in _split_comments(text, delimiter):
        if len(row.cells) != width:
            continue
        has_number = any(is_number(cell.strip()) for cell in row.cells[1:])
        if has_row_names and has_number and _MARKED_NAME.match(row.cells[0]):
            rows.append(row)
        elif row.line > first_rows[0].line:
            comments.append(row)
    notify_skipped(comments, COMMENT_OR_NAME)
    if rows:
        notify(f"line {rows[0].line} ({rows[0].cells[0]!r}) was read as a row, not as a comment")
    return {row.line for row in rows}


def _split_comments(text: str, delimiter: str) -> Iterator[Row]:
    """Yield each comment of the text, with its mark, split as if it were a row."""
    line, position = 1, 0
    for comment in re.finditer(r"(?m)^ *(?:#+|%+|//) .*", text):
        line += text.count("\n", position, comment.start())
        position = comment.start()
        try:
            yield Row(line, next(csv.reader([comment[0]], delimiter=delimiter)))
        except csv.Error:  # far too long for a cell
            continue


def _comment_above_table(text: str, delimiter: str, marked_rows: set[int]) -> Row | None:
    """Return the last comment before the first row, split into cells in case it is the header."""
    comment = None
    for number, line in enumerate(_lines(text), start=1):
        if _is_content(line) or number in marked_rows:
            break
        if mark := COMMENT.match(line):
            split = _split(line[mark.end() :].replace('"', ""), delimiter)
            comment = next(make_rows((number, cells) for _, cells in split), None)
            if comment and delimiter != SPACES and _MARKED_NAME.match(line):
                comment.cells[0] = mark[0].lstrip() + comment.cells[0]
    return comment

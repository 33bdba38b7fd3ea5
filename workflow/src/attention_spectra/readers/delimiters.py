"""Detect what separates the cells of a text table: a tab, `;`, `|`, `,`, or runs of spaces."""

import re

from clevercsv import Detector

from attention_spectra.core.errors import InputError
from attention_spectra.readers.numerals import is_number
from attention_spectra.readers.rows import usual_width

DELIMITERS = ["\t", ";", "|", ","]  # in order of preference
SPACES = " "  # the delimiter of a table whose cells are separated by runs of spaces and tabs
INSPECTED_WIDTH = 1000  # characters of each line

# Places where a delimiter separates nothing: quotes, a closing remark, and a number with a decimal
# comma that stands between spaces.
_INSIDE_A_CELL = re.compile(r'"[^"]*"| # .*|(?<=[^,] )-?\d+,\d+(?!\S)|^-?\d+,\d+(?= )')


def detect_delimiter(first_lines: list[str]) -> str:
    """Return one of `DELIMITERS`, or `SPACES`. The lines should include no comments."""
    lines = [_INSIDE_A_CELL.sub("0", line[:INSPECTED_WIDTH].strip(" \n")) for line in first_lines]
    # The first quarter may be titles, which have any punctuation.
    body = [_without_commas_in_names(line) for line in lines[len(lines) // 4 :]]
    candidates = [mark for mark in DELIMITERS if 2 * sum(mark in s for s in body) >= len(body)]
    in_every_line = [mark for mark in candidates if all(mark in line for line in lines)]
    if in_every_line:
        candidates = in_every_line[:1]
    dialect = Detector().detect("\n".join(body), candidates, method="consistency")
    if not dialect:
        raise InputError("its separator is unclear: save it as CSV, with quotes around the names")
    if dialect.delimiter == "\t" and _tabs_only_align(lines):
        return SPACES
    return dialect.delimiter or SPACES


def _without_commas_in_names(line: str) -> str:
    """Remove the comma from a name such as `Doe, Jo`, if the line has another delimiter."""
    return line.replace(", ", " ") if re.search("[\t;|]", line) else line


def _tabs_only_align(lines: list[str]) -> bool:
    """Whether tabs serve as spaces do, to line columns up, and not to mark where each cell ends."""
    widths_by_tabs = [len(line.split("\t")) for line in lines]
    widths_by_spaces = [len(line.split()) for line in lines]
    if _count_usual(widths_by_spaces) > _count_usual(widths_by_tabs):
        return True
    return 2 * sum(map(_has_numbers_between_spaces, lines)) > len(lines)


def _count_usual(widths: list[int]) -> int:
    return widths.count(usual_width(widths))


def _has_numbers_between_spaces(line: str) -> bool:
    """Whether spaces separate the line's numbers, and a tab only sets them apart from a name."""
    # Quoted names have been replaced by 0, so that is not counted as a number.
    parts = [part.strip() for part in line.split("\t") if part.strip() != "0"]
    runs = [part for part in parts if " " in part and all(map(is_number, part.split()))]
    return len(runs) == 1 and not any(map(is_number, parts))

"""Parse numbers as people and spreadsheets write them: 1.5, 1,5, 1 234,5, −2e3, $1,200, 15%.

A file has one decimal mark, "." or ",". `detect_decimal_mark` finds it, and `read_numbers` then
reads each row's cells with it.
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from babel import Locale
from babel.numbers import parse_decimal

from attention_spectra.core.errors import InputError

MAX_LENGTH = 400  # characters; the largest float has 309 digits

_MISSING = re.compile(
    r"|na|n/a|n\.a\.|[-+]?nan|<na>|null|none|nil|missing|[-–—?.]+|\*+"
    r"|#n/a|#nv|#+|#[a-z/0]+[!?]",  # a spreadsheet's errors
    re.IGNORECASE,
)
_RAISED_OR_LOWERED_DIGIT = re.compile("[⁰¹²³⁴-⁹₀-₉]")  # normalising would turn 10² into 102
_NUMBER = re.compile(
    r"(?P<sign>[-+−–]|\((?=.*[.$€£¥].*\)$))?"  # accountants' (1.5) is −1.5; (5) may be a footnote
    r"[$€£¥]? ?"
    r"(?P<digits>[\d.,][\d.,'’ eE+−-]*?)"
    r" ?(?P<unit>[$€£¥%]?)\)?"
)
# By decimal mark: the locales whose digit grouping is accepted (India has 1,23,456), and a table
# that turns spaces and apostrophes into those locales' group separator.
_LOCALES = {".": [Locale("en"), Locale("en", "IN")], ",": [Locale("de")]}
_TO_LOCALE = {".": str.maketrans(" '’−", ",,,-"), ",": str.maketrans(" '’−", "...-")}


def is_missing(cell: str) -> bool:
    """Whether the cell is empty, or is a usual sign for no value, such as `NA`, `?` or `***`."""
    return _MISSING.fullmatch(cell) is not None


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


@lru_cache(maxsize=200_000)
def parse_number(cell: str, decimal_mark: str) -> float | None:
    """Return the cell's value, or None if it is not a number with that decimal mark."""
    if len(cell) >= MAX_LENGTH or _RAISED_OR_LOWERED_DIGIT.search(cell):
        return None
    if cell.endswith("-"):  # ledgers write −2.5 as 2.5-
        cell = f"-{cell[:-1]}"
    parts = _NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))
    if not parts or cell.endswith(")") != (parts["sign"] == "("):
        return None
    sign = 1 if parts["sign"] in (None, "+") else -1
    divisor = 100 if parts["unit"] == "%" else 1
    digits = parts["digits"].translate(_TO_LOCALE[decimal_mark])
    for locale in _LOCALES[decimal_mark]:
        with suppress(ValueError, ArithmeticError):
            return sign * float(parse_decimal(digits, locale, strict=True)) / divisor
    return None


def detect_decimal_mark(cells: Iterable[tuple[int, str, str]], delimiter: str) -> str:
    """Return the decimal mark of the first cell that is a number with only one of the two marks.

    `cells` yields (line, the column's description, cell). If all are like `1,234`, which reads both
    ways, the mark is the one usual with the delimiter, and cells with the other mark are refused.
    """
    usual_mark, other_mark = (",", ".") if delimiter == ";" else (".", ",")
    ambiguity = None
    for line, column, cell in cells:
        if "." not in cell and "," not in cell:
            continue
        with_point, with_comma = parse_number(cell, "."), parse_number(cell, ",")
        if (with_point is None) != (with_comma is None):
            return "," if with_point is None else "."
        if with_point is not None and other_mark in cell and not ambiguity:
            ambiguity = f"line {line}, {column}: {cell!r} may be {with_point:g} or {with_comma:g}"
    if ambiguity:
        raise InputError(
            f"{ambiguity}: save it without thousands separators, or with one more decimal"
        )
    return usual_mark


def read_numbers(
    cells: Sequence[str], decimal_mark: str, line: int, columns: Sequence[str]
) -> list[float]:
    """Do what `read_number` does for a whole row, twenty times faster if its numbers are plain."""
    joined = "".join(cells)
    # float() would read 1_5 as 15, and would take the point in a German 1.250 for a decimal mark.
    if "_" not in joined and (decimal_mark == "." or "." not in joined):
        with_points = cells if decimal_mark == "." else [cell.replace(",", ".") for cell in cells]
        with suppress(ValueError):
            numbers = list(map(float, with_points))
            if math.isfinite(sum(numbers)):
                return numbers
    return [
        read_number(cell, decimal_mark, line, column)
        for cell, column in zip(cells, columns, strict=True)
    ]


def read_number(cell: str, decimal_mark: str, line: int, column: str) -> float:
    """Return a finite number, or raise an error that names the line and describes the column."""
    value = parse_number(cell, decimal_mark)
    if value is not None and math.isfinite(value):
        return value
    if value is None and is_number(cell):
        raise InputError(
            f"line {line}, {column}: {cell[:40]!r} does not fit the file's decimal mark "
            f"{decimal_mark!r}: write all numbers in one way"
        )
    raise not_a_number_error(cell, f"line {line}", column)


def not_a_number_error(cell: str, row: str, column: str) -> InputError:
    """Return the error for a value that is missing, or is not a finite number."""
    if is_missing(cell):
        content = f" (it holds {cell!r})" if cell else ""
        return InputError(f"no value for {column} in {row}{content}: fill it in or drop the row")
    return InputError(
        f"{row}, {column}: {cell[:40]!r} is not a finite number: correct or remove it"
    )

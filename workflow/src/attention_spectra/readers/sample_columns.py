"""Decide which columns of a table of samples are measurements, and which only label the rows.

Text, row numbers and columns with headings such as `id` or `class` are left out by default. The
user's `columns` option overrides that.
"""

import re

from attention_spectra.core.errors import InputError, listed
from attention_spectra.readers.messages import notify
from attention_spectra.readers.names import heading_words
from attention_spectra.readers.numerals import is_missing, is_number, parse_number
from attention_spectra.readers.rows import Row, counts_up

# Two of the reasons for leaving a column out, as a notice gives them.
NO_VALUES, TEXT = "no values", "text"
MIN_COUNTED_ROWS = 8  # a shorter column of measurements may count up by chance

# Patterns for the headings of labels, in lower case and with spaces between their words.
_LABEL = "id|target|labels?|class|classes"
_INDEX = (
    "index|idx|row|rowid|rownames|nr|obs|observation|sample|subject|patient|participant|case|"
    "record|serial|category|cluster|digit|group|kind|outcome|species|type|variety|diagnosis|"
    "cultivar|batch|fold|split|name|date"
)
_LABEL_IF_WHOLE = rf"unnamed.*|.* ({_LABEL})|({_LABEL}|{_INDEX})( (no|nr|number|num|index))?"
_LABEL_IF_DISTINCT = r"id .*|no"  # `NO` may be nitric oxide, but then its values repeat


def is_numeric_column(rows: list[Row], column: int) -> bool:
    """Whether at least half of the column's values are numbers.

    A stray word among numbers is then reported as a fault, and does not hide the whole column.
    """
    cells = [row.cell(column) for row in rows if not is_missing(row.cell(column))]
    return bool(cells) and 2 * sum(map(is_number, cells)) >= len(cells)


def is_label_column(heading: str, cells: list[str]) -> bool:
    """Whether a column of numbers holds labels or identifiers, going by its heading and values.

    With no cells, this tells whether the heading could be that of such a column.
    """
    words = "no" if heading in ("#", "№") else " ".join(heading_words(heading))
    if re.fullmatch(_LABEL, words):
        return True
    values = [parse_number(cell, ".") for cell in cells if is_number(cell)]
    if not all(value is not None and value.is_integer() for value in values):
        return False
    if re.fullmatch(_LABEL_IF_WHOLE, words):
        return True
    return len(set(values)) == len(values) and bool(re.fullmatch(_LABEL_IF_DISTINCT, words))


def columns_to_leave_out(
    headings: list[str], samples: list[Row], has_header: bool, has_index: bool
) -> dict[int, str]:
    """Return the reason for each column that is not a measurement, judged from the first samples.

    `headings` has "" for a column without one. `has_index` says that column 0 is a frame's index.
    """
    columns = [[row.cell(k) for row in samples] for k in range(len(headings))]
    filled = [k for k, cells in enumerate(columns) if not all(map(is_missing, cells))]
    # Without a header, the first of only two columns is more likely a time than a row number.
    may_have_row_numbers = len(filled) > (1 if has_header else 2)
    reasons = dict.fromkeys(set(range(len(headings))).difference(filled), NO_VALUES)
    for k in filled:
        is_leading = may_have_row_numbers and k == filled[0]
        is_counter = counts_up(columns[k])
        is_leading_counter = is_leading and is_counter and len(samples) >= MIN_COUNTED_ROWS
        is_unnamed_index = not headings[k] and (is_leading or is_counter)
        is_row_numbers = is_unnamed_index if has_header else is_leading_counter
        if not is_numeric_column(samples, k):
            reasons[k] = TEXT
        elif is_row_numbers:
            reasons[k] = "row numbers"
        elif is_label_column(headings[k], columns[k]) or (has_index and k == 0):
            reasons[k] = "labels or identifiers"
        elif is_leading_counter:
            notify(f"column {headings[k]!r} counts the rows, and is kept unless `columns` omits it")
    return dict(sorted(reasons.items()))


def choose_columns(headings: list[str], default: list[int], requested: list[str]) -> dict[int, str]:
    """Return the index of each column to read, with a name that no other column has.

    `requested` is the user's `columns`: headings, numbers from 1, or either after `not `. If it
    names no column to read, those in `default` are read.
    """
    names = [heading or str(k + 1) for k, heading in enumerate(headings)]
    index_of = {str(k + 1): k for k in range(len(names))}
    distinct_names = _numbered_if_repeated(names)
    index_of |= {name: k for k, name in enumerate(distinct_names)}
    included, omitted = [], set()
    for name in requested:
        if name in index_of:
            included.append(index_of[name])
        elif name.removeprefix("not ") in index_of:
            omitted.add(index_of[name.removeprefix("not ")])
        else:
            shown = listed(distinct_names, 20)
            raise InputError(f"`columns` has {name!r}, but the columns are {shown}")
    chosen = [k for k in included or default if k not in omitted]
    if not chosen:
        raise InputError(f"no measurements remain among {listed(names)}: name them in `columns`")
    return {k: distinct_names[k] for k in chosen}


def _numbered_if_repeated(names: list[str]) -> list[str]:
    """Add its column's number to each name that an earlier column has: mass, mass (2)."""
    distinct_names, seen = [], set()
    for number, name in enumerate(names, start=1):
        distinct_names.append(f"{name} ({number})" if name in seen else name)
        seen.add(name)
    return distinct_names

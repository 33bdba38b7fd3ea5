"""Find the header of a table of samples, and the row at which its samples start.

Above the samples there may be titles, a header, and rows of units or of further headings. All is
judged from `head`, the table's first rows. `numeric` lists the columns that hold numbers.
"""

from attention_spectra.core.errors import InputError
from attention_spectra.readers.delimiters import SPACES
from attention_spectra.readers.messages import notify
from attention_spectra.readers.numerals import is_missing, is_number
from attention_spectra.readers.numeric_header import is_numeric_header, may_be_numeric_header
from attention_spectra.readers.rows import Row, Sheet, counts_up, notify_skipped, usual_width
from attention_spectra.readers.sample_columns import is_label_column, is_numeric_column


def split_header(
    sheet: Sheet, head: list[Row], has_header: bool | None
) -> tuple[Row | None, list[Row]]:
    """Return the header, if there is one, and the rows of `head` from the first sample on.

    `has_header` is the user's `header` option, with None for "auto".
    """
    numeric = _numeric_columns(sheet, head)
    if sheet.header:
        return sheet.header, head[1:]
    head = _without_size_line(head, numeric)
    number_counts = [_count_numbers(row, numeric) for row in head]
    start = number_counts.index(max(number_counts))  # the first sample that lacks no value

    header = None
    if has_header is not False:
        header = _header_of_words(head, start, numeric)
    if header is None and has_header is not False:
        header = _header_of_numbers(sheet, head, start, numeric, is_declared=bool(has_header))
    if header:
        start = max(start, head.index(header) + 1)
    start = next((k for k in range(start) if _is_faulty_sample(head, k, header, numeric)), start)
    if start == len(head):
        raise InputError("the table has only a header: give one row per sample")
    if header is None and has_header is not False and start > 0:
        header = _partial_header(sheet, head[start - 1])
    notify_skipped([row for row in head[:start] if row is not header], "titles or units")

    first, *below = samples = head[start:]
    if header is None and has_header is None and may_be_numeric_header(first, below, numeric):
        notify(
            f"line {first.line} is unlike the rows below, but was read as a sample; if it heads "
            "the columns, give `header=True` (`header: true` in the config)"
        )
    if header is None and has_header is not False:
        header = _header_in_comment(sheet, first)
    return header, samples


def column_headings(header: Row | None, samples: list[Row]) -> list[str]:
    """Return a heading for each column, with "" for a column that has none."""
    width = usual_width(len(row.cells) for row in samples)
    if header is None:
        return [""] * width
    names = header.cells
    if len(names) >= width:
        return names
    ends_with_number = any(map(is_number, samples[0].cells[width - 1 :]))
    if len(names) == width - 1:
        if counts_up([row.cells[-1] for row in samples]):
            return [*names, ""]
        firsts = [row.cells[0] for row in samples]
        if _are_row_names(firsts) or (ends_with_number and not any(map(is_number, firsts))):
            return ["", *names]  # R, for one, gives its row names no heading at all
    if ends_with_number:
        raise InputError(
            f"line {header.line} names {len(names)} of {width} columns: name them all, or "
            "start the line with `# `, and quote any number that holds the separator"
        )
    return names + [""] * (width - len(names))


def _are_row_names(cells: list[str]) -> bool:
    """Whether the cells are distinct, and each is text or a whole number."""
    distinct = len(set(cells)) == len(cells)
    return distinct and all(cell.isdecimal() or not is_number(cell) for cell in cells)


def _numeric_columns(sheet: Sheet, head: list[Row]) -> list[int]:
    lower_half = head[len(head) // 2 :]  # clear of titles and the header
    width = max(len(row.cells) for row in lower_half)
    numeric = [k for k in range(width) if is_numeric_column(lower_half, k)]
    if not numeric:
        separator = f", with {sheet.delimiter!r} taken as its separator" if sheet.delimiter else ""
        raise InputError(
            f"the table has no column of numbers{separator}: give one row of numbers per sample"
        )
    return numeric


def _count_numbers(row: Row, numeric: list[int]) -> int:
    return sum(is_number(row.cell(k)) for k in numeric)


def _count_words(row: Row, numeric: list[int]) -> int:
    """Count the cells of the numeric columns in which this row has text instead."""
    return sum(not is_missing(row.cell(k)) for k in numeric) - _count_numbers(row, numeric)


def _without_size_line(head: list[Row], numeric: list[int]) -> list[Row]:
    """Drop the line with which word2vec opens a file: its numbers of words and of dimensions."""
    first, *rest = head
    gives_size = first.cells[0].isdecimal() and first.cells[1:] == [str(len(numeric))]
    if rest and gives_size and 0 not in numeric:
        notify_skipped([first], "the table's size")
        return rest
    return head


def _header_of_words(head: list[Row], start: int, numeric: list[int]) -> Row | None:
    """Return the row before `head[start]` that names the columns in words, if there is one."""

    def names_columns(row: Row) -> bool:
        firsts_below = [other.cells[0] for other in head if other.line > row.line]
        if not row.cells[0] and counts_up(firsts_below):
            return True  # pandas leaves the cell above its index empty
        words = _count_words(row, numeric)
        if words > _count_numbers(row, numeric):
            return row.filled == len(numeric) or (row.filled > 1 and 2 * row.filled >= len(numeric))
        return words > 0 and any(is_label_column(cell, []) for cell in row.cells)

    # Among rows of group names, column names and units, the column names repeat the least.
    candidates = filter(names_columns, head[:start])
    return max(candidates, key=lambda row: len(set(row.cells) - {""}), default=None)


def _header_of_numbers(
    sheet: Sheet, head: list[Row], start: int, numeric: list[int], is_declared: bool
) -> Row | None:
    """Return a header that holds numbers. `is_declared` means that the user says there is one."""
    first = head[start]
    looks_like_header = is_numeric_header(first, head[start + 1 :], numeric)
    if is_declared:
        if start == 0 and not looks_like_header and _header_in_comment(sheet, first):
            return None  # the comment is the header that the user means
        return next((row for row in head if len(row.cells) > 1), head[0])  # one cell is a title
    if looks_like_header:
        notify(
            f"line {first.line} was read as column names; if it is a sample, give `header=False` "
            "(`header: false` in the config)"
        )
        return first
    return None


def _is_faulty_sample(head: list[Row], index: int, header: Row | None, numeric: list[int]) -> bool:
    """Whether `head[index]`, which lacks some number, is still a sample and must not be skipped."""
    row = head[index]
    if header is None:
        return is_number(row.cells[0]) or len(row.cells) > max(numeric[-1], 1)
    if row.line <= header.line or _is_index_name(row, head[:index], numeric):
        return False
    has_units = _count_words(row, numeric) > 0 or set(row.cells) <= {"", "-"}
    return _count_numbers(row, numeric) > 0 or not has_units


def _is_index_name(row: Row, above: list[Row], numeric: list[int]) -> bool:
    """Whether this is the row in which pandas names the index, under several levels of headings."""
    if len(above) < 2 or len(row.cells) > numeric[0]:
        return False
    upper, lower = above[-2:]
    groups = [upper.cell(k) for k in numeric]
    has_levels = _count_words(upper, numeric) > 0 and _count_words(lower, numeric) > 0
    return has_levels and (len(set(groups)) < len(groups) or not upper.cells[0])


def _partial_header(sheet: Sheet, row: Row) -> Row | None:
    """Return the row above the samples if it names a few columns, and so is not a title."""
    if sheet.delimiter != SPACES and len(row.cells) > 1 and all(map(str.isidentifier, row.cells)):
        return row
    return None


def _header_in_comment(sheet: Sheet, first_sample: Row) -> Row | None:
    """Return the comment above the table if it names each column, as `numpy.savetxt` writes it."""
    comment = sheet.comment
    if comment is None or len(comment.cells) != len(first_sample.cells):
        return None
    return None if all(map(is_number, comment.cells)) else comment

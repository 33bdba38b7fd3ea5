"""Read a user's list of the words that are to stand on a graph's nodes."""

from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.readers.names import name_from_cell
from attention_spectra.readers.rows import Row, counts_up, notify_skipped
from attention_spectra.readers.sheets import open_sheet
from attention_spectra.readers.user_files import MEGABYTE, checked_file, read_unpacked

MAX_BYTES = 10 * MEGABYTE
WORD_HEADINGS = {"word", "words", "token", "tokens", "noun", "nouns"}


def read_word_list(path: str | Path) -> list[str]:
    """Return the words in order. They stand one to a line, or between commas, tabs or spaces.

    Under a header with a column `word`, only that column is read. A repeated word is refused.
    """
    with checked_file(path, MAX_BYTES) as file:
        sheet = open_sheet(read_unpacked(file, MAX_BYTES), MAX_BYTES)
        line_of: dict[str, int] = {}
        for row in _rows_of_words(list(sheet.rows())):
            for cell in filter(None, row.cells):
                word = name_from_cell(cell, row.line)
                if word in line_of:
                    raise InputError(
                        f"the word {word!r} is in line {line_of[word]} and again in line "
                        f"{row.line}: give each word once"
                    )
                line_of[word] = row.line
        if not line_of:
            raise InputError("the list has no words: give one per line")
        return list(line_of)


def _rows_of_words(rows: list[Row]) -> list[Row]:
    """Drop the numbers of a numbered list, a header, and the columns beside that of the words."""
    if len(rows) > 2 and counts_up([row.cells[0].rstrip(".)") for row in rows]):
        if all(len(row.cells) > 1 for row in rows):
            return [Row(row.line, row.cells[1:]) for row in rows]
        return rows  # the numbers are themselves the words
    for start, row in enumerate(rows[:3]):
        columns = [k for k, cell in enumerate(row.cells) if cell.lower() in WORD_HEADINGS]
        body = rows[start + 1 :]
        if columns and _is_header(row, rows[:start], body):
            notify_skipped(rows[: start + 1], "a header")
            return [Row(row.line, [row.cell(columns[0])]) for row in body]
    with_several_words = [row for row in rows if row.filled > 1]
    if with_several_words and 2 * len(with_several_words) < len(rows):
        raise InputError(
            f"line {with_several_words[0].line} holds several words, and most lines one: give one "
            "word per line, and start a title with `# `"
        )
    return rows


def _is_header(row: Row, above: list[Row], below: list[Row]) -> bool:
    """Whether a row with a cell such as `word` is a header. That cell could also be a word."""
    if above:  # only a title may come first, set apart by a blank line or by being narrower
        is_set_apart = row.line > above[-1].line + 1 or len(above[-1].cells) < len(row.cells)
        if not is_set_apart:
            return False
    return bool(below) or len(row.cells) == 1

"""`Sheet` and `Row`: a table as cells of text, the same whichever format it came from.

Each row remembers its line in the file, so that a message can point to it. The readers of graphs,
samples, word lists and walks all start from a `Sheet`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import notify, plural

MAX_CELLS = 50_000_000


class Row(NamedTuple):
    line: int  # counted from 1, as an editor or a spreadsheet does
    cells: list[str]  # stripped of outer spaces, and without the empty cells at the end
    attributes: str = ""  # the `{'weight': 2}` that networkx writes after an edge

    def cell(self, column: int) -> str:
        """Return the cell in a column, or "" if the row ends before it."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Sheet:
    """A table whose rows can be read several times, without all being kept in memory.

    `rows()` yields every row that holds something, titles and header included.
    `rows(doubtful=True)` adds those that matter only in a table of samples: rows of empty cells,
    which are samples with missing values, and `#` lines, since `#` may be a word with its vector.
    """

    rows: Callable[..., Iterator[Row]]
    delimiter: str = ""  # empty unless the file is text; " " stands for runs of spaces and tabs
    comment: Row | None = None  # the comment just above the first row, where NumPy puts a header
    header: Row | None = None  # the first row, if the format itself says that it is a header
    has_index: bool = False  # whether the format says that the first column names the rows


def make_rows(
    lines: Iterable[tuple[int, Iterable[str]]], empty_as: str | None = None
) -> Iterator[Row]:
    """Turn (line number, raw cells) pairs into rows.

    A row of empty cells is left out, unless `empty_as` gives the one cell that stands for it.
    """
    for line, raw_cells in lines:
        cells = list(map(str.strip, raw_cells))
        while cells and not cells[-1]:
            cells.pop()
        if len(cells) > 2 and re.fullmatch(r"\{.*\}", cells[-1]):
            yield Row(line, cells[:-1], attributes=cells[-1])
        elif cells:
            yield Row(line, cells)
        elif empty_as is not None:
            yield Row(line, [empty_as])


def cell_text(value: object) -> str:
    """Write a workbook's or a data frame's value as it would be typed: 7.0 becomes "7"."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def check_not_empty(sheet: Sheet) -> None:
    if next(sheet.rows(), None) is None:
        raise InputError("the file is empty, apart from blank lines and comments: save it again")


def check_cell_count(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"the table has over {MAX_CELLS:,} values, the limit: give fewer rows")


def usual_width(widths: Iterable[int]) -> int:
    """Return the commonest of the rows' widths. In a tie the last wins, since titles come first."""
    last_first = list(widths)[::-1]
    return mode(last_first) if last_first else 0


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are 0, 1, 2, … or 1, 2, 3, …, as row numbers are."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, start)) for start in (0, 1)
    )


def notify_skipped(rows: list[Row], taken_for: str) -> None:
    """Tell the user that these rows, if there are any, were skipped as, say, "a title"."""
    if not rows:
        return
    lines = ", ".join(str(row.line) for row in rows[:10])
    if len(rows) > 10:
        lines += ", …"
    text = " ".join(filter(None, rows[0].cells))[:40]
    notify(f"skipped {plural('line', len(rows))} {lines} ({text!r}) as {taken_for}")

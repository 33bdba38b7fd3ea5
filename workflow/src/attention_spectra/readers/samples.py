"""Users' tables of samples."""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError, listed
from attention_spectra.readers.npy import NPY_SIGNATURE, read_matrix
from attention_spectra.readers.numerals import (
    MISSING,
    decimal_mark,
    is_number,
    no_number,
    read_numbers,
)
from attention_spectra.readers.sheets import (
    COMMENT,
    Row,
    Sheet,
    check_cells,
    frame_sheet,
    open_sheet,
    say_skipped,
)
from attention_spectra.readers.table_layout import find_layout
from attention_spectra.readers.user_files import MEGABYTE, hinting, naming, reading, say, unpacked

MOST_BYTES = 1000 * MEGABYTE
HEAD_CELLS = 50_000  # the layout is judged from about this many
NEARLY_ALL = 0.95  # of the variance

Columns = Sequence[str | int] | None
_DROP = "`missing: drop` drops every such row"
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|summe|gesamt):?", re.IGNORECASE)


def load_samples(
    path: str | Path | pd.DataFrame,
    columns: Columns = None,
    missing: str = "refuse",
    standardise: bool = False,
    header: bool | str = "auto",
) -> Floats:
    """Read a table with one sample per row, as an n × d float64 array.

    `path` is delimited text, a workbook, Parquet or `.npy`, perhaps gzipped, or a data frame.
    `columns` lists the measurements by heading or by number from 1, and `"not id"` leaves one out.
    Without it, text, labels and row numbers are left out, and a logged notice names them. A missing
    value raises `InputError` with its line and column, unless `missing` is `"drop"`. The samples
    are as saved, unless `standardise` gives each column mean 0 and variance 1.

    Example:
        samples = load_samples("penguins.csv", columns=["not year"], missing="drop")
    """
    return np.array(read_samples(path, columns, missing, standardise, header), order="C")


def read_samples(
    path: str | Path | pd.DataFrame,
    columns: Columns = None,
    missing: str = "refuse",
    standardise: bool = False,
    header: bool | str = "auto",
) -> pd.DataFrame:
    """`load_samples` with the names of the columns and rows, or else their numbers, as text."""
    if missing not in ("refuse", "drop"):
        raise InputError(f"`missing` is {missing!r}: give 'refuse' or 'drop'")
    if header not in ("auto", True, False):
        raise InputError(f"`header` is {header!r}: give True, False or 'auto'")
    has_header = None if header == "auto" else bool(header)
    asked = list(map(str, np.atleast_1d(np.array([] if columns is None else columns, object))))
    drop = missing == "drop"
    if isinstance(path, pd.DataFrame):
        with naming("samples"), hinting(_DROP, "^no value"):
            return _checked(_read_sheet(frame_sheet(path), asked, drop), standardise)
    if not isinstance(path, str | PathLike):
        raise InputError(f"samples: give a path or a data frame, not this {type(path).__name__}")
    with reading(path, MOST_BYTES) as file, hinting(_DROP, "^no value"):
        content = unpacked(file, MOST_BYTES)
        if content.startswith(NPY_SIGNATURE):
            return _checked(_read_array(content, asked, drop), standardise)
        sheet = open_sheet(content, MOST_BYTES)
        return _checked(_read_sheet(sheet, asked, drop, has_header), standardise)


def describe_samples(table: pd.DataFrame) -> str:
    rows, columns = table.shape
    return f"{rows} rows × {columns} column{'s' * (columns > 1)} ({listed(list(table.columns))})"


def _checked(table: pd.DataFrame, standardise: bool) -> pd.DataFrame:
    if len(gaps := table.index[table.isna().any(axis=1)]):
        say(f"dropped {len(gaps)} of {len(table)} rows that lack a value: {listed(list(gaps))}")
    if len(table := table.dropna()) < 2:
        raise InputError("the table has fewer than two samples: give one row per sample")
    varies = table.max() > table.min()
    if not varies.any():
        raise InputError("the table is constant, so it has no components: give rows that differ")
    scaled = table / table.abs().max().replace(0, 1)  # so that no square overflows
    spread = scaled.std()
    if standardise:
        return (scaled - scaled.mean()) / spread.where(varies, np.inf)
    spread *= table.abs().max() / table.abs().max().max()
    shares = spread**2 / (spread**2).sum()
    if varies.sum() > 1 and shares.max() > NEARLY_ALL:
        name = str(shares.idxmax())
        say(
            f"column {name if name.isdecimal() else repr(name)} has nearly all the variance "
            f"({shares.max():.1%}), so it will be the first component: leave it out by `columns: "
            f"[not {name}]`, or even out the units by `standardise: true`"
        )
    return table


def _chosen(headings: list[str], measured: list[int], asked: list[str]) -> dict[int, str]:
    """The columns to read, each with a name of its own."""
    names = [heading or str(k + 1) for k, heading in enumerate(headings)]
    known = {str(k + 1): k for k in range(len(names))} | {name: k for k, name in enumerate(names)}
    if unknown := [name for name in asked if not {name, name.removeprefix("not ")} & known.keys()]:
        raise InputError(f"`columns` has {unknown[0]!r}, but the columns are {listed(names, 20)}")
    omitted = {known[name[4:]] for name in asked if name not in known}
    wanted = [known[name] for name in asked if name in known] or measured
    if not (kept := [k for k in wanted if k not in omitted]):
        raise InputError(f"no measurements remain among {listed(names)}: name them in `columns`")
    repeated = pd.Index(names).duplicated()
    return {k: names[k] + f" ({k + 1})" * bool(repeated[k]) for k in kept}


def _read_array(content: bytes, asked: list[str], drop: bool) -> pd.DataFrame:
    saved = read_matrix(content, "samples × features")
    rows, width = saved.shape
    chosen = _chosen([""] * width, list(range(width)), asked)
    values = saved[:, list(chosen)].astype(np.float64)
    if (faulty := np.isinf(values) if drop else ~np.isfinite(values)).any():
        row, column = np.argwhere(faulty)[0]
        raise no_number(
            str(values[row, column]), f"row {row + 1}", f"column {list(chosen)[column] + 1}"
        )
    return pd.DataFrame(values, [str(k + 1) for k in range(rows)], list(chosen.values()))


def _read_sheet(
    sheet: Sheet, asked: list[str], drop: bool, has_header: bool | None = None
) -> pd.DataFrame:
    head, cells_seen = [], 0
    for row in _without_footer(sheet.rows(), []):
        head.append(row)
        if (cells_seen := cells_seen + len(row.cells)) > HEAD_CELLS and len(head) >= 12:
            break
    if len(head) < 1 + bool(sheet.header):
        raise InputError("the table has only totals: give one row per sample")
    first_line, headings, left_out = find_layout(sheet, head, has_header)
    chosen = _chosen(headings, [k for k in range(len(headings)) if k not in left_out], asked)
    called = [f"column {name!r}" if name else f"column {k + 1}" for k, name in enumerate(headings)]
    places = [called[k] for k in chosen]
    unread = {k: why for k, why in left_out.items() if k not in chosen}
    empty = [k for k, why in unread.items() if why == "no values"]
    footer: list[Row] = []
    labels: dict[int, list[str]] = {k: [] for k in unread if k not in empty}

    def is_sample(row: Row) -> bool:
        if sheet.delimiter == " " and COMMENT.fullmatch(row.cells[0]) and is_number(row.cells[-1]):
            return left_out.get(0) == "text" and len(row.cells) == len(headings)
        return row.line >= first_line

    def body() -> Iterator[Row]:
        footer.clear()
        return _without_footer(filter(is_sample, sheet.rows(True)), footer)

    marked = (row for row in body() if re.search("[.,]", "".join(row.cells)))
    mark = decimal_mark(
        ((r.line, called[k], r.cell(k)) for r in marked for k in chosen), sheet.delimiter
    )
    values = array("d")
    for row in body():
        if len(row.cells) > len(headings):
            raise InputError(
                f"line {row.line} has {len(row.cells)} cells for {len(headings)} columns: "
                "remove the extra ones, or quote a cell that holds the separator"
            )
        if late := [k for k in empty if not asked and is_number(row.cell(k))]:
            raise InputError(
                f"there is no value for {called[late[0]]} in line {first_line}, nor until line "
                f"{row.line}: say in `columns` whether it is a measurement"
            )
        cells = [row.cell(k) for k in chosen]
        if drop and any(map(MISSING.fullmatch, cells)):
            values.extend([np.nan] * len(cells))
        else:
            values.extend(read_numbers(cells, mark, row.line, places))
        for k, column in labels.items():
            column.append(row.cell(k))
        check_cells(len(values) + len(values) // len(chosen) * len(labels))
    say_skipped([row for row in footer if any(row.cells)], "a total or a footnote")
    if told := [f"{called[k]} ({why})" for k, why in unread.items() if headings[k] or k in labels]:
        say(f"left out {', '.join(told[:20])}" + f" and {len(told) - 20} more" * (len(told) > 20))
    table = np.frombuffer(values).reshape(-1, len(chosen))
    index = next((names for names in labels.values() if len(set(names)) == len(names)), None)
    return pd.DataFrame(
        table, index or [str(k + 1) for k in range(len(table))], list(chosen.values())
    )


def _without_footer(rows: Iterable[Row], footer: list[Row]) -> Iterator[Row]:
    """Totals, notes and empty rows wait in `footer`, and stay unless a sample follows them."""
    several_columns = False
    for row in rows:
        first = row.cells[0]
        is_note = several_columns and len(row.cells) == 1 and not MISSING.fullmatch(first)
        if not any(row.cells) or (is_note and not is_number(first)) or _SUMMARY.fullmatch(first):
            footer.append(row)
        else:
            several_columns = len(row.cells) > 1
            yield from footer
            footer.clear()
            yield row

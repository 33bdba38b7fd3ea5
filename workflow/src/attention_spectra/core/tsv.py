"""Write and read the pipeline's result tables, as tab-separated UTF-8.

A spreadsheet runs text such as `=1+1` as a formula. Such text is therefore written with a leading
apostrophe, in cells and in column names alike, and the apostrophe is removed on reading.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

# These columns hold users' text, in which `007`, `NA` and `true` are names.
TEXT_COLUMNS = (
    "word",
    "node",
    "label",
    "group",
    "neighbours",
    "subject",
    "model",
    "graph",
    "table",
    "case",
    "section",
    "minus",
    "note",
    "points",
)
# Text that already has such apostrophes gets one more, so that reading restores it exactly.
FORMULA_START = re.compile(r"'*[=+\-@\t\r]")


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write a table without its index, with numbers to eight significant digits."""
    guarded = _map_text(table, _guard)
    path.parent.mkdir(parents=True, exist_ok=True)
    guarded.to_csv(path, sep="\t", index=False, float_format="%.8g", lineterminator="\n")


def read_table(path: Path) -> pd.DataFrame:
    """Read a table that `write_table` wrote. Only an empty cell counts as missing."""
    table = pd.read_csv(
        path,
        sep="\t",
        dtype=dict.fromkeys(TEXT_COLUMNS, str),
        keep_default_na=False,
        na_values=[""],
        low_memory=False,
    )
    return _map_text(table, _unguard)


def _map_text(table: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    """Return a copy with `change` applied to the column names and to the non-numeric columns."""
    changed = table.copy()
    for name in table.columns:
        if not pd.api.types.is_numeric_dtype(table[name]):
            changed[name] = table[name].map(change)
    return changed.rename(columns=change)


def _guard(cell: object) -> object:
    if isinstance(cell, str) and FORMULA_START.match(cell):
        return f"'{cell}"
    return cell


def _unguard(cell: object) -> object:
    if isinstance(cell, str) and FORMULA_START.match(cell):
        return cell.removeprefix("'")
    return cell

"""`load_samples`: read a user's table of samples, one to a row, for the PCA study."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError, listed
from attention_spectra.readers.frames import frame_sheet
from attention_spectra.readers.messages import adding_hint, messages_about, notify, plural
from attention_spectra.readers.npy import NPY_SIGNATURE, read_matrix
from attention_spectra.readers.numerals import not_a_number_error
from attention_spectra.readers.sample_columns import choose_columns
from attention_spectra.readers.sample_rows import row_numbers, samples_from_sheet
from attention_spectra.readers.sheets import open_sheet
from attention_spectra.readers.user_files import MEGABYTE, checked_file, read_unpacked

MAX_BYTES = 1000 * MEGABYTE
DOMINANT_SHARE = 0.95  # a column with more of the variance gets a notice

Columns = Sequence[str | int] | None
_DROP_HINT = "`missing: drop` drops every such row"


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

    `header` says whether the first line of a text file or a workbook heads the columns. Set it to
    True or False if that line holds numbers, such as wavelengths, that could also be a sample.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("birds.csv").write_text("year,mass,wing\\n2007,3750,181\\n2008,3800,186\\n")
        >>> load_samples("birds.csv", columns=["not year"]).tolist()
        [[3750.0, 181.0], [3800.0, 186.0]]
    """
    return np.array(read_samples(path, columns, missing, standardise, header), order="C")


def read_samples(
    path: str | Path | pd.DataFrame,
    columns: Columns = None,
    missing: str = "refuse",
    standardise: bool = False,
    header: bool | str = "auto",
) -> pd.DataFrame:
    """Do what `load_samples` does, but return a data frame with the names of columns and rows.

    Columns and rows that have no names are numbered from "1". Columns of labels that repeat, such
    as species, are further levels of the index.
    """
    if missing not in ("refuse", "drop"):
        raise InputError(f"`missing` is {missing!r}: give 'refuse' or 'drop'")
    if header not in ("auto", True, False):
        raise InputError(f"`header` is {header!r}: give True, False or 'auto'")
    allow_missing = missing == "drop"
    has_header = None if header == "auto" else bool(header)
    requested = _as_list(columns)

    if isinstance(path, pd.DataFrame):
        with messages_about("samples"), adding_hint(_DROP_HINT, "^no value"):
            table = samples_from_sheet(frame_sheet(path), requested, allow_missing, has_header)
            return _prepare(table, standardise)
    if not isinstance(path, str | PathLike):
        raise InputError(f"samples: give a path or a data frame, not this {type(path).__name__}")
    with checked_file(path, MAX_BYTES) as file, adding_hint(_DROP_HINT, "^no value"):
        content = read_unpacked(file, MAX_BYTES)
        if content.startswith(NPY_SIGNATURE):
            table = _samples_from_npy(content, requested, allow_missing)
        else:
            sheet = open_sheet(content, MAX_BYTES)
            table = samples_from_sheet(sheet, requested, allow_missing, has_header)
        return _prepare(table, standardise)


def describe_samples(table: pd.DataFrame) -> str:
    """Summarise a table for the line that tells the user what was read."""
    rows, columns = table.shape
    return f"{rows} rows × {columns} {plural('column', columns)} ({listed(list(table.columns))})"


def _as_list(columns: Columns) -> list[str]:
    """Return the `columns` option as a list of strings, also if it is one heading or number."""
    if columns is None:
        return []
    return [str(column) for column in np.atleast_1d(np.array(columns, dtype=object))]


def _samples_from_npy(content: bytes, requested: list[str], allow_missing: bool) -> pd.DataFrame:
    matrix = read_matrix(content, "samples × features")
    height, width = matrix.shape
    chosen = choose_columns([""] * width, list(range(width)), requested)
    indices = list(chosen)
    values = matrix[:, indices].astype(np.float64)
    faulty = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if faulty.any():
        row, k = np.argwhere(faulty)[0]
        raise not_a_number_error(str(values[row, k]), f"row {row + 1}", f"column {indices[k] + 1}")
    return pd.DataFrame(values, row_numbers(height), list(chosen.values()))


def _prepare(table: pd.DataFrame, standardise: bool) -> pd.DataFrame:
    """Drop the rows with NaN, check that the rest has principal components, and standardise it."""
    incomplete = list(table.index.get_level_values(0)[table.isna().any(axis=1)])
    if incomplete:
        notify(
            f"dropped {len(incomplete)} of {len(table)} rows that lack a value: "
            f"{listed(incomplete)}"
        )
    table = table.dropna()
    if len(table) < 2:
        raise InputError("the table has fewer than two samples: give one row per sample")
    varies = table.max() > table.min()
    if not varies.any():
        raise InputError("the table is constant, so it has no components: give rows that differ")
    magnitudes = table.abs().max()
    scaled = table / magnitudes.replace(0, 1)  # so that no square overflows
    if standardise:
        return (scaled - scaled.mean()) / scaled.std().where(varies, np.inf)
    if varies.sum() > 1:
        relative_deviations = scaled.std() * (magnitudes / magnitudes.max())
        _notify_dominant_column(relative_deviations**2)
    return table


def _notify_dominant_column(variances: pd.Series) -> None:
    shares = variances / variances.sum()
    if shares.max() > DOMINANT_SHARE:
        name = str(shares.idxmax())
        shown_name = name if name.isdecimal() else repr(name)
        notify(
            f"column {shown_name} has nearly all the variance ({shares.max():.1%}), so it will be "
            f"the first component: leave it out by `columns: [not {name}]`, or even out the units "
            "by `standardise: true`"
        )

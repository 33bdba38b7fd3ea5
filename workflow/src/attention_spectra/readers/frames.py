"""Read a pandas data frame or a Parquet file as a `Sheet` of text cells.

The values become text so that they pass through the same rules as those of a CSV file. pandas and
pyarrow are slow to import, so they are imported only when they are needed.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import parsing
from attention_spectra.readers.rows import Row, Sheet, cell_text, check_cell_count, make_rows
from attention_spectra.readers.user_files import check_size


def parquet_sheet(content: bytes, max_bytes: int) -> Sheet:
    """Read a Parquet file, after checking in its metadata how large it is when unpacked."""
    from pyarrow import BufferReader, parquet

    with parsing("Parquet"):
        metadata = parquet.read_metadata(BufferReader(content))
        groups = [metadata.row_group(k) for k in range(metadata.num_row_groups)]
        columns = range(metadata.num_columns)
        # Rows × columns would be too few, since a cell may be a list of any length.
        check_cell_count(sum(group.column(k).num_values for group in groups for k in columns))
        check_size(sum(group.total_byte_size for group in groups), max_bytes)
        # In a column that is read as a dictionary, a long repeated text is stored only once.
        paths = [metadata.schema.column(k).path for k in columns]
        file = parquet.ParquetFile(BufferReader(content), read_dictionary=paths)
        return frame_sheet(file.read(use_threads=False).to_pandas(use_threads=False))


def frame_sheet(frame: Any) -> Sheet:
    """Return a data frame's cells as `to_csv` would write them, less an index of row numbers."""
    import pandas as pd

    is_row_numbers = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    # In an adjacency matrix, even row numbers are names: those of the nodes.
    has_index = not is_row_numbers or set(frame.index) == set(frame.columns)
    headings = [frame.index.name or "", *frame.columns] if has_index else frame.columns
    header = Row(1, list(map(cell_text, headings)))

    def text(value: Any) -> str:
        return "" if pd.isna(value) is True else cell_text(value)  # isna of a list is an array

    def rows(doubtful: bool = False) -> Iterator[Row]:
        yield header
        cells = (map(text, values) for values in frame.itertuples(index=has_index, name=None))
        yield from make_rows(enumerate(cells, start=2), empty_as="NA" if doubtful else None)

    if not any(header.cells) or len(list(islice(rows(), 2))) < 2:
        raise InputError("the table is empty: give it rows and named columns")
    return Sheet(rows, header=header, has_index=has_index)

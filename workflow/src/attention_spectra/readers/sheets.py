"""Open a file's bytes as a `Sheet` of rows and cells, choosing the format by the first bytes."""

from attention_spectra.readers.delimited_text import text_sheet
from attention_spectra.readers.frames import parquet_sheet
from attention_spectra.readers.rows import Sheet
from attention_spectra.readers.user_files import decode_text
from attention_spectra.readers.workbooks import XLS_SIGNATURE, ZIP_SIGNATURE, workbook_sheet

PARQUET_SIGNATURE = b"PAR1"
BINARY_SIGNATURES = (PARQUET_SIGNATURE, ZIP_SIGNATURE, XLS_SIGNATURE)


def open_sheet(content: bytes, max_bytes: int) -> Sheet:
    """Read Parquet, a workbook or delimited text. `max_bytes` limits the size after unpacking."""
    if content.startswith(PARQUET_SIGNATURE):
        return parquet_sheet(content, max_bytes)
    if content.startswith((ZIP_SIGNATURE, XLS_SIGNATURE)):
        return workbook_sheet(content, max_bytes)
    return text_sheet(decode_text(content))

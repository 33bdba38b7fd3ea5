"""Read one sheet of an Excel or OpenDocument workbook (.xlsx, .xls, .ods), with python-calamine."""

import io
from collections.abc import Iterator
from typing import Any
from zipfile import ZipFile

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import extend_prefix, notify, parsing
from attention_spectra.readers.rows import (
    Row,
    Sheet,
    cell_text,
    check_cell_count,
    check_not_empty,
    make_rows,
)
from attention_spectra.readers.user_files import check_size
from attention_spectra.readers.workbook_extent import check_ods_sheets, check_xlsx_sheet

ZIP_SIGNATURE = b"PK\x03\x04"  # .xlsx and .ods files are zip archives
XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"


def workbook_sheet(content: bytes, max_bytes: int) -> Sheet:
    """Read the first visible sheet that has two or more columns, and so is no cover page."""
    from python_calamine import CalamineWorkbook

    with parsing("as a workbook"):
        archive = None
        if content.startswith(ZIP_SIGNATURE):
            archive = _checked_archive(content, max_bytes)
            check_ods_sheets(archive)  # calamine loads all of an .ods file on opening it
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        worksheet = _first_table(book, archive)
        check_cell_count(worksheet.total_height * worksheet.total_width)
        values = worksheet.to_python(skip_empty_area=False)
    if len(book.sheet_names) > 1:
        notify(f"read the sheet {worksheet.name!r}; for another, move it to the front")
        extend_prefix(f"sheet {worksheet.name!r}")
    lines = [
        (line, list(map(cell_text, row)))
        for line, row in enumerate(values, start=1)
        if not _is_comment(row)
    ]

    def rows(doubtful: bool = False) -> Iterator[Row]:
        return make_rows(lines, empty_as="" if doubtful else None)

    sheet = Sheet(rows)
    check_not_empty(sheet)
    return sheet


def _checked_archive(content: bytes, max_bytes: int) -> ZipFile:
    archive = ZipFile(io.BytesIO(content))
    check_size(sum(member.file_size for member in archive.filelist), max_bytes)
    if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        raise InputError(
            "this is a zip archive (as an .npz is), and no workbook: unpack it, or save "
            "the one array by numpy.save"
        )
    if damaged := archive.testzip():  # this also catches a member larger than it declares
        raise ValueError(f"{damaged} is damaged")
    return archive


def _first_table(book: Any, archive: ZipFile | None) -> Any:
    """Return the first visible sheet with several columns, or else the first with one."""
    from python_calamine import SheetVisibleEnum

    narrow_sheets = []
    for metadata in book.sheets_metadata:
        if metadata.visible != SheetVisibleEnum.Visible:
            continue
        if archive:
            check_xlsx_sheet(archive, metadata.name)
        worksheet = book.get_sheet_by_name(metadata.name)
        if worksheet.width > 1:
            return worksheet
        narrow_sheets.append(worksheet)
    if not narrow_sheets:
        raise InputError("the workbook has no visible sheet: unhide the one with the table")
    return max(narrow_sheets, key=lambda worksheet: worksheet.width)


def _is_comment(row: list[Any]) -> bool:
    return str(row[0]).startswith("# ") and not any(row[1:])

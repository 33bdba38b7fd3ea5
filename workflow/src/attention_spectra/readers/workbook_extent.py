"""Refuse a workbook's sheet that would fill the memory, before it is loaded.

python-calamine allocates the whole rectangle around a sheet's filled cells. One stray cell far from
the table therefore makes a file of a few kilobytes take gigabytes. The functions here measure that
rectangle in the workbook's XML, which lists only the filled cells.
"""

import re
from xml.etree import ElementTree
from zipfile import ZipFile

from attention_spectra.core.errors import InputError
from attention_spectra.readers.rows import check_cell_count

HARMLESS_AREA = 2_000_000  # cells: enough for the largest adjacency table, however sparse
MIN_FILLED_SHARE = 0.01  # of the cells of a larger sheet

# `<c r="AB12" …>` with something inside it. A cell that is merely formatted has nothing.
_FILLED_XLSX_CELL = re.compile(
    rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,6})(\d{1,12})"[^<>]*(?<!/)>\s*<(?!/)'
)
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def check_xlsx_sheet(archive: ZipFile, sheet_name: str) -> None:
    """Check one sheet of an .xlsx file. Do nothing if the archive is another kind of workbook."""
    if "xl/workbook.xml" not in archive.namelist():
        return
    height, filled, columns = 0, 0, set()
    for cell in _FILLED_XLSX_CELL.finditer(archive.read(_xlsx_member(archive, sheet_name))):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
        filled += 1
    _check_extent(sheet_name, height, max(map(_column_number, columns), default=0), filled)


def check_ods_sheets(archive: ZipFile) -> None:
    """Check every sheet of an .ods file. Do nothing if the archive is another kind of workbook."""
    if "content.xml" not in archive.namelist():
        return
    row_number = height = width = filled = 0
    with archive.open("content.xml") as xml:
        for _, element in ElementTree.iterparse(xml):
            if element.tag == f"{_ODS}table-row":
                repeats = int(element.get(f"{_ODS}number-rows-repeated", 1))
                row_number += repeats
                row_width, row_filled = _ods_row_extent(element)
                if row_filled:
                    height, width = row_number, max(width, row_width)
                    filled += repeats * row_filled
                element.clear()
            elif element.tag == f"{_ODS}table":
                _check_extent(element.get(f"{_ODS}name", ""), height, width, filled)
                row_number = height = width = filled = 0


def _check_extent(sheet_name: str, height: int, width: int, filled: int) -> None:
    area = height * width
    if area > HARMLESS_AREA and filled < MIN_FILLED_SHARE * area:
        raise InputError(
            f"the sheet {sheet_name!r} reaches to row {height:,} and column {width:,}, but only "
            f"{filled:,} cells are filled: delete the stray ones far from the table (Ctrl+End "
            "goes to the far corner)"
        )
    check_cell_count(area)


def _xlsx_member(archive: ZipFile, sheet_name: str) -> str:
    """Return the archive's member for a sheet, which the workbook names through a link's id."""
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    sheet = next(tag for tag in workbook.iterfind(".//{*}sheet") if tag.get("name") == sheet_name)
    link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == link_id)
    path = "xl/" + target.removeprefix("/").removeprefix("xl/")
    return next(member for member in archive.namelist() if member.lower() == path.lower())


def _column_number(letters: bytes) -> int:
    """Return a column's number: A is 1, Z is 26, AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _ods_row_extent(row: ElementTree.Element) -> tuple[int, int]:
    """Return the number of a row's last filled column, and how many of its cells are filled."""
    column_number = width = filled = 0
    for cell in row:
        repeats = int(cell.get(f"{_ODS}number-columns-repeated", 1))
        column_number += repeats
        if any(key.endswith("}value-type") for key in cell.attrib):
            width = column_number
            filled += repeats
    return width, filled

import gzip
import io
import zipfile

import pandas as pd
import pytest

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import messages_about
from attention_spectra.readers.numerals import parse_number
from attention_spectra.readers.sheets import open_sheet
from attention_spectra.readers.user_files import checked_file, decode_text, read_unpacked


@pytest.fixture
def rows_of(tmp_path):
    def read(content, most_bytes=10_000):
        path = tmp_path / "my file.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with checked_file(path, most_bytes) as file:
            return list(open_sheet(read_unpacked(file, most_bytes), most_bytes).rows())

    return read


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"],
)
def test_western_encodings(rows_of, encoding):
    rows = rows_of("Zürich;São Paulo\r\ncafé;l’été\r\n".encode(encoding))
    assert [row.cells for row in rows] == [["Zürich", "São Paulo"], ["café", "l’été"]]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "Москва,Казань\nКазань,Самара\nСамара,Новосибирск\n"),
        ("cp932", "とうきょう,おおさか\nおおさか,名古屋\n名古屋,さっぽろ\n"),
    ],
)
def test_other_scripts_are_guessed_with_a_notice(rows_of, caplog, encoding, text):
    assert [",".join(row.cells) for row in rows_of(text.encode(encoding))] == text.split()
    assert "not UTF-8" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        'a b,"1,5"\rc,"2,5"',
        "a b;1,5;\nc ; 2,5;\n;;\n",
        "sep=;\na b;1,5\nc;2,5\n",
        "```csv\na b\t1,5\nc\t2,5\n```\n",
        '"a b" 1,5\nc   2,5 # a remark\n',
        '# a, comment; with | delimiters\n"a b"|1,5\n#more\nc|2,5\n',
    ],
)
def test_delimiters_and_decorations(rows_of, text):
    assert [row.cells for row in rows_of(text)] == [["a b", "1,5"], ["c", "2,5"]]


def test_lines_are_numbered_as_an_editor_does(rows_of):
    rows = rows_of('# note\n\na,b\n"two\n# lines",c\n  \nC#,#tag\n')
    assert [row[:2] for row in rows] == [
        (3, ["a", "b"]),
        (4, ["two\n# lines", "c"]),
        (7, ["C#", "#tag"]),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"# only this\n,,\n", "empty"),
        (b"PK\x03\x04rest", "not valid as a workbook"),
        (bytes(range(256)), "not a text file"),
        ("a,b\n".encode("utf-16")[:-1], "cut short"),
        ('a,b\n"c,d\ne,f\n', "line 2 opens a quote"),
        ('[{"a": 1}]', "JSON"),
        (b"PAR1rest", "not valid Parquet"),
        (gzip.compress(b"a,b\n" * 99, mtime=0)[:-9], "not valid gzip"),
        (gzip.compress(b"a,b\n" * 3000, mtime=0), "the limit is"),
        (b"a,b\n" * 3000, "the limit is"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_refusals_name_the_file(rows_of, content, message):
    with pytest.raises(InputError, match=f"my file.csv: .*{message}"):
        rows_of(content)


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("New York\tSan Jose\nSan Jose\tEl Paso\n", ["San Jose", "El Paso"]),
        ("Doe, Jo;Li, Wei\nLi, Wei;Fox, Al\n", ["Li, Wei", "Fox, Al"]),
        ("n,tags,x\n1,a|b,2\n2,a|b|c,3\n3,c|d,4\n", ["3", "c|d", "4"]),
        ("the 1 2\nof 2 3\n, 3 4\n; 4 5\nand 5 6\n", ["and", "5", "6"]),
        ("1\t2\t3\n4\t5\t6\n7\t\t8\t9\n", ["7", "8", "9"]),
        ("1\t2\t3\n4\t5\t6\n7\t\t9\n", ["7", "", "9"]),
    ],
)
def test_a_separator_that_also_stands_inside_cells(rows_of, text, cells):
    assert rows_of(text)[-1].cells == cells


def test_a_workbook_gives_its_first_table_with_the_rows_numbers(rows_of, caplog):
    with pd.ExcelWriter(saved := io.BytesIO()) as book:
        pd.DataFrame({"About": ["my data"]}).to_excel(book, sheet_name="cover", index=False)
        cells = pd.DataFrame([["007", 7, 0.1], ["=1+1", None, 2.5]])
        cells.to_excel(book, sheet_name="mine", startrow=2, index=False, header=False)
    rows = rows_of(saved.getvalue(), most_bytes=100_000)
    assert [row[:2] for row in rows] == [(3, ["007", "7", "0.1"]), (4, ["", "", "2.5"])]
    assert "read the sheet 'mine'" in caplog.text


def test_the_limit_holds_inside_workbooks_and_parquet(rows_of):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 20_000)
    parquet = pd.DataFrame({"a": ["x" * 20_000]}).to_parquet(compression="gzip")
    for content in (packed.getvalue(), parquet):
        assert len(content) < 10_000
        with pytest.raises(InputError, match="after unpacking"):
            rows_of(content)


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "no such file"), ("", "folder")])
def test_paths_that_are_no_file(tmp_path, name, message):
    with pytest.raises(InputError, match=message), checked_file(tmp_path / name, 100):
        pass


@pytest.mark.parametrize(
    ("cell", "mark", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234.5", ".", 1234.5),
        ("1,23,456", ".", 123456),
        ("−2,5E-01", ",", -0.25),
        ("($1,200.00)", ".", -1200),
        ("2.5-", ".", -2.5),
        ("12,5 %", ",", 0.125),
        ("２６.５", ".", 26.5),
        ("0,123", ".", None),
        ("1.5", ",", None),
        ("01.02.2024", ",", None),
        ("nan", ".", None),
        ("2024_01", ".", None),
        ("2024-01", ".", None),
        ("(12)", ".", None),
    ],
)
def test_numbers(cell, mark, value):
    assert parse_number(cell, mark) == value


WESTERN = ["Köln", "élan", "naïve", "Chloé", "Café", "Müller", "TNFß", "£5", "A–B", "5°C", "it’s"]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", [*WESTERN, "µm", "m²", "Østerbro", "Miloš", "A—B", "“x”", "¿qué", "€5", "§3"]),
        ("cp932", ["りんご,大阪", "奈良,東京"]),
        ("gbk", ["北京,广州"]),
    ],
)
def test_a_file_with_little_beyond_ascii(caplog, encoding, words):
    texts = [f"{word},Ann\nAnn,Bob\n" for word in words]
    with messages_about("edges.csv"):
        assert [decode_text(text.encode(encoding)) for text in texts] == texts
    assert caplog.text.count("not UTF-8") == len(texts)

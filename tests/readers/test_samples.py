import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from attention_spectra import InputError, load_samples
from attention_spectra.readers import rows, sample_rows
from attention_spectra.readers.numerals import read_number, read_numbers
from attention_spectra.readers.samples import read_samples

TABLE = [[1.5, 20], [-2.25, 1300], [4, 7]]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "my table.csv"


def read(path, text, **options):
    """A slash stands for a line break."""
    path.write_text(text.replace("/", "\n"), encoding="utf-8")
    return load_samples(path, **options)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,20/-2.25,1300/4,7",
        "x,y/1.5,20/-2.25,1300/4,7",
        "Trial 3;/;/x;y/1,5;20/−2,25;1.300/4;7/;",
        "x\ty/1,5\t20/-2,25\t1 300/4\t7",
        'x,y/1.5,20/-2.25,"1,300"/4,7',
        "1,5 20/-2,25 1300/4 7",
        "Exported,2024-01-02/Size,Size/x,y/cm,kg/1.5,20/-2.25,1300/4,7",
        "x,y/-,-/1.5,20/-2.25,1300/4,7",
        "My data/1.5,20/-2.25,1300/4,7/Source: us",
        ",x,y,/,1.5,20,/,-2.25,1300,/,4,7,",
        "0,1/1.5,20/-2.25,1300/4,7",
        ",0,1/0,1.5,20/1,-2.25,1300/2,4,7",
        "country,2019,2020/A,1.5,20/B,-2.25,1300/C,4,7",
        "id,400,450/7,1.5,20/9,-2.25,1300/12,4,7",
        '"x" "y"/"51" 1.5 20/"3" -2.25 1300/"7" 4 7',
        "x,y,/1.5,20,1/-2.25,1300,2/4,7,3",
        "1.5,20,no/-2.25,1300,yes/4,7,no",
        "name,x,y/a,1.5,20/b,-2.25,1300/c,4,7/Total,3.25,1327",
        "# x y label/1.5 20 0/-2.25 1300 1/4 7 1",
        "3 2/ash 1.5 20/box -2.25 1300/fir 4 7",
        "taxon,x,y/k;p;a,1.5,20/k;p;b,-2.25,1300/k;q;c,4,7",
        "k|p|a\t1.5\t20/k|p|b\t-2.25\t1300/k|q|c\t4\t7",
        '# 1.5 20/" -2.25 1300/the 4 7',
        "the 1.5 20/% -2.25 1300/# 9 9 9/of 4 7",
        "1.5 20/# 9 9/-2.25 1300/4 7",
        "x,y/,/1.5,20//-2.25,1300/4,7/,/Source: us/,",
        "x,y,note/1.5,20/-2.25,1300,odd/4,7",
    ],
)
def test_forms_of_one_table(path, text):
    np.testing.assert_array_equal(read(path, text), np.array(TABLE), strict=True)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("species", ["setosa", "setosa", "virginica"]),
        ("target", ["0.0", "0.0", "2.0"]),
        ("Class", "112"),
        ("true_label", "010"),
        ("PassengerId", "481"),
        ("Date", ["45296", "45333", "45366"]),
        ("idTree", "481"),
        ("Unnamed: 0", "012"),
        ("Sample No.", "123"),
        ("#", "123"),
        ("day", ["01.02.2024", "02.02.2024", "03.02.2024"]),
        ("depth", ["", "NA", ""]),
    ],
)
def test_columns_are_left_out_by_name(path, caplog, heading, cells):
    rows = [f"{cell},{x},{y}" for cell, (x, y) in zip(cells, TABLE, strict=True)]
    assert read(path, "/".join([f"{heading},x,y", *rows])).tolist() == TABLE
    assert f"left out column {heading!r}" in caplog.text


@pytest.mark.parametrize(
    "heading", ["width", "acid", "class_size", "uv_index", "NO", "Na", "blood type ratio"]
)
def test_measurements_with_suspect_names_stay(path, heading):
    assert read(path, f"{heading},x/3,1.5/3,2.5/4,0.5")[:, 0].tolist() == [3, 3, 4]


@pytest.mark.parametrize("start", [0, 1])
def test_a_first_row_that_counts_up_by_chance_is_a_sample(path, start):
    table = np.arange(start, start + 24).reshape(3, 8)
    np.savetxt(path, table, fmt="%d")
    np.testing.assert_array_equal(load_samples(path), table)


def test_row_numbers_without_a_header(path, caplog):
    table = np.random.default_rng(0).normal(size=(10, 2))
    pd.DataFrame(table).to_csv(path, header=False)
    np.testing.assert_array_equal(load_samples(path), table)
    assert "column 1 (row numbers)" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y/1,2//3,NA/5,6", "no value for column 'y' in line 4"),
        ("x,y/1,2/3,/5,6", "no value for column 'y' in line 3"),
        ("x,y/NA,NA/3,4/5,6", "no value for column 'x' in line 2"),
        ("nan,2/3,4/5,6", "no value for column 1 in line 1"),
        ("x,y/1,2/3,4/#VALUE!,", "no value for column 'x' in line 4"),
        ("x,y/1,2/3,4/5", "no value for column 'y' in line 4"),
        ("x,y/1,2/3,inf/5,6", "line 3, column 'y': 'inf'"),
        ("x,y/about 1,2/3,4/5,6", "line 2, column 'x': 'about 1'"),
        ("x,y/1,2/Part two/3,4/5,6", "line 3, column 'x'"),
        ("x,y/1,2/3,4,5/5,6", "line 3 has 3 cells"),
        ("x,y/1,5,2,5/3,5,4,5", "line 1 names 2 of 4 columns"),
        ("Key,Mass/7,u,1,2,3,4,5/9,v,2,1,4,4,6", "line 1 names 2 of 7 columns"),
        ("x,y/0.1,2/0.1,2/0.1,2", "the table is constant"),
        ("x,y/1,2/3,NA/5,6", "`missing: drop`"),
        ("x\ty/1,250\t2/3\t4", "line 2, column 'x': '1,250' may be 1250 or 1.25"),
        ("x;y/1.250;2/3;4", "may be 1.25 or 1250"),
        ("x;y/1,5;2/3.5;4", "line 3, column 'x': '3.5' does not fit"),
        ("x,y/1,2", "fewer than two samples"),
        ("x,y", "no column of numbers, with ',' taken as its separator"),
        ("x,y/1,2/,/5,6", "no value for column 'x' in line 3"),
        ("x\ty/1\t2/\t/5\t6", "no value for column 'x' in line 3"),
        ("id,label/1,0/2,1", "no measurements remain"),
    ],
)
def test_refusals_name_line_and_column(path, text, message):
    with pytest.raises(InputError, match=f"my table.csv: .*{message}"):
        read(path, text)


def test_rows_beyond_those_that_settle_the_layout(path, monkeypatch):
    monkeypatch.setattr(sample_rows, "HEAD_CELLS", 10)
    start = "x;y;z/" + "1;2;/" * 30
    assert read(path, start + "1.250;2,5;")[-1].tolist() == [1250, 2.5]
    with pytest.raises(InputError, match="no value for column 'z' in line 2"):
        read(path, start + "1;2;3")


def test_the_limit_on_values(path, monkeypatch):
    monkeypatch.setattr(rows, "MAX_CELLS", 5)
    with pytest.raises(InputError, match="over 5 values"):
        read(path, "1,2/3,4/5,7")
    np.save(path.with_suffix(".npy"), TABLE)
    with pytest.raises(InputError, match="over 5 values"):
        load_samples(path.with_suffix(".npy"))


def test_arrays_become_float64(tmp_path):
    np.save(tmp_path / "a.npy", np.asfortranarray(TABLE, dtype=np.float16))
    np.testing.assert_array_equal(load_samples(tmp_path / "a.npy"), np.array(TABLE), strict=True)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array(TABLE, dtype=object), "object values"),
        (np.ones(4), "samples × features"),
        (np.ones((2, 2, 2)), "2 × 2 × 2"),
        (np.array([[1, 2], [np.nan, 3]]), "no value for column 1 in row 2"),
    ],
)
def test_arrays_that_are_no_table(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=f"a.npy: .*{message}"):
        load_samples(tmp_path / "a.npy")


@SEEDED
@given(
    arrays(
        np.float64, st.tuples(st.integers(2, 9), st.integers(2, 5)), elements=st.floats(-1e9, 1e9)
    ),
    st.sampled_from([",.", ";,", "\t.", "\t,", " ."]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
    st.booleans(),
)
def test_pandas_tables_round_trip(path, table, marks, encoding, index, labels):
    assume(np.ptp(table, axis=0).any())
    frame = pd.DataFrame(table).add_prefix("durée ")
    if labels:
        frame.insert(1, "note", "a, b; c")
    frame.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding, index=index)
    np.testing.assert_array_equal(load_samples(path), table)


@SEEDED
@given(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=5), st.sampled_from(".,"))
def test_the_quick_and_the_careful_reading_agree(values, mark):
    cells = [repr(value).replace(".", mark) for value in values]
    assert read_numbers(cells, mark, 1, cells) == values
    assert [read_number(cell, mark, 1, cell) for cell in cells] == values


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".csv.gz"])
@pytest.mark.parametrize("index", [None, ["ash", "box", "fir"]])
def test_other_formats_keep_values_and_names(tmp_path, suffix, index):
    frame = pd.DataFrame(TABLE, index, ["x", "y"]) / 7
    save = {".xlsx": frame.to_excel, ".parquet": frame.to_parquet}.get(suffix, frame.to_csv)
    save(saved := tmp_path / f"table{suffix}")
    table = read_samples(saved.rename(tmp_path / "any name"))
    np.testing.assert_allclose(table, frame, rtol=1e-15)
    assert list(table.columns) == ["x", "y"]
    assert index is None or list(table.index) == index


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (None, {"x": [1, 3], "y": [2, 5]}),
        (["y", "label"], {"y": [2, 5], "label": [0, 1]}),
        ([3, "2"], {"y": [2, 5], "x": [1, 3]}),
        ("not x", {"y": [2, 5]}),
    ],
)
def test_columns_by_heading_by_number_and_by_omission(path, columns, expected):
    path.write_text("name,x,y,label\nash,1,2,0\nbox,3,5,1\n")
    table = read_samples(path, columns)
    assert table.to_dict("list") == expected
    assert (list(table.columns), list(table.index)) == (list(expected), ["ash", "box"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["z"]}, "`columns` has 'z', but the columns are 'name', 'x'"),
        ({"columns": ["name"]}, "line 2, column 'name': 'ash'"),
        ({"missing": "mean"}, "'refuse' or 'drop'"),
        ({"missing": "drop"}, "line 4, column 'x': 'oops'"),
    ],
)
def test_options_that_cannot_be_met(path, options, message):
    with pytest.raises(InputError, match=message):
        read(path, "name,x/ash,1/box,2/fir,oops", **options)


def test_dropped_rows_are_counted_and_only_measurements_matter(path, caplog):
    path.write_text("x,y,sex\nNA,NA,NA\n1.5,20,NA\n-2.25,1300,f\n9,,f\n4,7,f\n")
    np.save(array := path.with_suffix(".npy"), [[np.nan] * 2, *TABLE[:2], [9, np.nan], TABLE[2]])
    for file in (path, array):
        table = read_samples(file, missing="drop")
        assert (table.to_numpy().tolist(), list(table.index.get_level_values(0))) == (
            TABLE,
            ["2", "3", "5"],
        )
    assert caplog.text.count("dropped 2 of 5 rows") == 2


def test_a_column_with_nearly_all_the_variance_is_pointed_out(path, caplog):
    text = "8100 4 1 2/1900 6 3 2/5500 2 2 2/3300 8 5 2"
    assert read(path, text, columns=["not 1"]).shape == (4, 3)
    even = read(path, text, standardise=True)
    np.testing.assert_allclose(even.var(axis=0, ddof=1), [1, 1, 1, 0])
    np.testing.assert_allclose(even.mean(axis=0), 0, atol=1e-15)
    assert "variance" not in caplog.text
    assert read(path, text).shape == (4, 4)
    for said in ("column 1 has nearly all the variance", "`columns: [not 1]`", "`standardise"):
        assert said in caplog.text


SAVERS = {
    "csv": lambda frame, file: frame.to_csv(file, index=False),
    "workbook": lambda frame, file: frame.to_excel(file, index=False, engine="openpyxl"),
    "parquet": lambda frame, file: frame.to_parquet(file),
}


@pytest.mark.parametrize("form", SAVERS)
@pytest.mark.parametrize("first", ["% fat", "# of rooms"])
def test_a_marked_heading_stays_and_an_empty_row_is_counted(path, caplog, form, first):
    SAVERS[form](pd.DataFrame([TABLE[0], [None] * 2, *TABLE[1:]], columns=[first, "y"]), path)
    with pytest.raises(InputError, match=f"no value for column '{first}' in line 3"):
        load_samples(path)
    table = read_samples(path, missing="drop")
    assert (list(table.columns), table.to_numpy().tolist()) == ([first, "y"], TABLE)
    assert "dropped 1 of 4 rows that lack a value: '2'" in caplog.text


def test_parquet_with_nested_columns_and_a_named_index(path):
    frame = pd.DataFrame(TABLE, pd.Index([70, 20, 50], name="plant"), ["x", "y"])
    frame.assign(about=[{"a": 1}] * 3, tags=[[1, 2], [3], []]).to_parquet(path)
    table = read_samples(path)
    assert (list(table.index.get_level_values(0)), table.to_numpy().tolist()) == (
        ["70", "20", "50"],
        TABLE,
    )


def test_a_data_frame_is_read_as_its_file_would_be():
    frame = pd.DataFrame(TABLE, columns=["x", "y"]).assign(id=[4, 8, 1])
    assert load_samples(frame).tolist() == TABLE
    with pytest.raises(InputError, match="samples: no value for column 'x' in line 5"):
        load_samples(frame.reindex(range(4)))
    with pytest.raises(InputError, match="a path or a data frame, not this list"):
        load_samples(TABLE)

"""Files as other programs write them: each is read, or refused with its cause and the fix."""

import gzip
import io
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import torch

from attention_spectra import InputError, load_graph, load_samples
from attention_spectra.readers import delimited_text, rows
from attention_spectra.readers.activations import read_states
from attention_spectra.readers.samples import read_samples

SPECTRA = "a,0.5,0.2,0.9\nb,0.3,0.8,0.1\nc,0.7,0.1,0.4\nd,0.2,0.6,0.3\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def test_uneven_numeric_headings_are_no_sample(file, caplog):
    table = read_samples(file("plant,401.5,433.25,590.1\n" + SPECTRA))
    assert list(table) == ["401.5", "433.25", "590.1"] and len(table) == 4
    assert "header=False" in caplog.text


@pytest.mark.parametrize(("header", "samples"), [(True, 4), (False, 5), ("auto", 5)])
def test_the_header_option_settles_a_doubtful_first_line(file, header, samples):
    assert len(load_samples(file("plant,0.4,0.1,0.6\n" + SPECTRA), header=header)) == samples


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ('1.5  20\t"old oak"\n2.5  31\t"elm"\n4.0  17\t"young yew"\n', {}),
        ("x y\nash 1.5 20\nash 2.5 31\nfir 4 17\n", {}),
        (",size,size\n,x,y\ntree,,\nash,1.5,20\nbox,2.5,31\nfir,4,17\n", {}),
        ("x,y\n1.5,20\n***,5\n2.5,31\n4,17\n", {"missing": "drop"}),
        ("part,x,y\nwater,1.5,20\n% fat,2.5,31\nsalt,4,17\n", {}),
    ],
)
def test_tables_that_are_read(file, text, options):
    assert load_samples(file(text), **options).tolist() == [[1.5, 20], [2.5, 31], [4, 17]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1:0.5 3:2\n0 2:1.5\n1 1:0.25 2:4\n", "LIBSVM"),
        ("% trees\n@relation trees\n@attribute x numeric\n@data\n1\n2\n", "ARFF"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 12\n", "Git LFS"),
        ("x,y\n1_5,2\n3,4\n5,7\n", "'1_5' is not a finite number"),
    ],
)
def test_tables_that_are_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        load_samples(file(text))


def test_a_hidden_sheet_is_passed_over(file):
    with pd.ExcelWriter(saved := io.BytesIO()) as book:
        pd.DataFrame({"x": [9, 8], "y": [1, 5]}).to_excel(book, sheet_name="old", index=False)
        pd.DataFrame({"x": [1, 2], "y": [3, 7]}).to_excel(book, sheet_name="new", index=False)
        book.sheets["old"].sheet_state = "hidden"
    assert load_samples(file(saved.getvalue(), "book.xlsx")).tolist() == [[1, 3], [2, 7]]


def test_a_stray_far_cell_is_refused_before_the_sheet_is_loaded(file):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 3], [2, 7]):
        book.active.append(row)
    book.active["ZZ900000"] = "stray"
    book.save(saved := io.BytesIO())
    assert zipfile.is_zipfile(saved)
    with pytest.raises(InputError, match="only 7 cells are filled: delete the stray"):
        load_samples(file(saved.getvalue(), "book.xlsx"))


def test_a_packed_table_is_refused_before_its_rows_are_split(file, monkeypatch):
    monkeypatch.setattr(rows, "MAX_CELLS", 10_000)
    monkeypatch.setattr(delimited_text, "make_rows", lambda *_, **__: pytest.fail("rows were made"))
    with pytest.raises(InputError, match="over 10,000 values"):
        load_samples(file(gzip.compress(b"1,2,3,4\n" * 3000), "table.csv.gz"))


def test_the_values_in_a_parquet_column_of_lists_count(file, monkeypatch):
    monkeypatch.setattr(rows, "MAX_CELLS", 1000)
    content = pd.DataFrame({"vector": [np.zeros(600), np.zeros(600)]}).to_parquet()
    with pytest.raises(InputError, match="over 1,000 values"):
        load_samples(file(content, "table.parquet"))


GEXF = """<gexf xmlns="http://www.gexf.net/1.3" version="1.3"><graph defaultedgetype="undirected">
<nodes><node id="a" label="1"/><node id="b" label="2"/><node id="c" label="3"/></nodes>
<edges><edge id="0" source="a" target="b" weight="4"/><edge id="1" source="b" target="c"/></edges>
</graph></gexf>"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("graph.gexf", GEXF),
        ("graph.net", "*Vertices 3\n*Edges\n1 2 4\n2 3\n"),
        ("graph.net", '*Vertices 3\n*Edges :1 "road"\n1 2 4\n*Edges :2 "rail"\n2 3\n'),
        ("graph.net", "*Vertices 3\n*Arcs\n1 2 4\n2 1 4\n*Edges\n2 3\n"),
    ],
)
def test_graphs_that_are_read(file, name, text):
    graph = load_graph(file(text, name))
    assert graph.words == ("1", "2", "3")
    assert graph.adjacency.tolist() == [[0, 4, 0], [4, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("chain.csv", ",to a,to b\nfrom a,0.9,0.1\nfrom b,0.4,0.6\n", "'from a' and 'to a'"),
        ("graph.mtx", "%MatrixMarket matrix coordinate pattern general\n% 2 2 1\n2 1\n", "sizes"),
        ("graph.json", json.dumps({"elements": {"nodes": [], "edges": []}}), "keys `nodes`"),
        ("graph.col", "c a path\np edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("graph.edgelist", "a b {'weight': '1_5'}\nb c {'weight': 2}\n", "'1_5' is not a finite"),
    ],
)
def test_graphs_that_are_refused(file, name, text, cause):
    with pytest.raises(InputError, match=cause):
        load_graph(file(text, name), directed=True)


@pytest.mark.parametrize("prompt_tokens", [1, 3])
def test_states_saved_from_generate_are_refused_by_name(tmp_path, prompt_tokens):
    ring = load_graph("ring-3")
    steps = [prompt_tokens] + [1] * (9 - prompt_tokens)
    states = [[torch.zeros(1, tokens, 4) for _layer in range(2)] for tokens in steps]
    torch.save({"activations": states, "words": list(ring.words) * 3}, tmp_path / "states.pt")
    with pytest.raises(InputError, match="hidden states of `generate`"):
        read_states(tmp_path / "states.pt", ring)


@pytest.mark.parametrize("cell", ["10²", "2.5¹", "1₂"])
def test_a_raised_digit_is_not_read_as_one_more_digit(tmp_path, cell):
    (tmp_path / "t.csv").write_text(f"x,y\n1,2\n{cell},5\n3,1\n", encoding="utf-8")
    with pytest.raises(InputError, match="line 3"):
        load_samples(tmp_path / "t.csv")


def test_columns_of_one_name_are_chosen_by_the_names_that_they_are_shown_under(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~t.csv").write_text("mass,mass\n1,20\n3,50\n")
    assert load_samples("~t.csv", columns=["mass"]).ravel().tolist() == [1, 3]
    assert load_samples("~t.csv", columns=["mass (2)"]).ravel().tolist() == [20, 50]

import pandas as pd

from attention_spectra.core.tsv import read_table, write_table


def test_a_column_name_that_looks_like_a_formula_is_guarded_and_restored(tmp_path):
    table = pd.DataFrame({"=1+1": [-1.5], "@x": ["=a"], "'-y": [2], "'tis": [3], "self": ["b"]})
    write_table(tmp_path / "t.tsv", table)
    header, row = (tmp_path / "t.tsv").read_text().splitlines()
    assert header.split("\t") == ["'=1+1", "'@x", "''-y", "'tis", "self"]
    assert row.split("\t") == ["-1.5", "'=a", "2", "3", "b"]
    pd.testing.assert_frame_equal(read_table(tmp_path / "t.tsv"), table)

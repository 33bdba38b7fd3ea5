"""Recording a reference run, verifying other runs against it, and the numbers in the docs."""

import math
import re
from dataclasses import replace

import pytest
from study import CHECKOUT

from attention_spectra.core.errors import InputError
from attention_spectra.report.docs import (
    QUOTED_NUMBER,
    TABLES_END,
    TABLES_START,
    with_results,
)
from attention_spectra.report.recorded import read_recorded, read_references, verify, write_record

STUDIES = {"graph", "extended"}


@pytest.fixture
def recorded(report, tmp_path):
    (tmp_path / "config").mkdir()
    (values,) = write_record(tmp_path, report.rows, report.provenance)
    return read_recorded(values)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({}, None),
        ({"measured": 0.82}, None),
        ({"measured": 0.84}, "measured 0.8125 -> 0.84"),
        ({"measured": math.nan}, "measured 0.8125 -> nan"),
        ({"high": 0.9}, "high inf -> 0.9"),
        ({"null": 0.0}, "null nan -> 0"),
        ({"verdict": "fails"}, "verdict holds -> fails"),
        ({"subject": "new"}, "appeared: graph-geometry (new)"),
        ({"subject": "new"}, "vanished: graph-geometry (</script>"),
    ],
)
def test_differences_are_named(report, recorded, change, message):
    rows = [replace(report.rows[0], **change), *report.rows[1:]]
    agrees, text = verify(recorded, rows, report.provenance["config"], STUDIES)
    assert agrees == (message is None)
    assert (message or "all 6 claims agree") in text
    assert "not the recorded one" not in text


def test_a_wide_interval_widens_the_tolerance(report, recorded):
    recorded["claims"][0] |= {"high": "1.75"}
    for measured, expected in ((0.9, True), (0.92, False)):
        rows = [replace(report.rows[0], measured=measured, high=1.75), *report.rows[1:]]
        assert verify(recorded, rows, report.provenance["config"], STUDIES)[0] == expected


def test_another_config_is_named_and_extended_is_optional(report, recorded):
    rows = [row for row in report.rows if row.study == "graph"]
    agrees, text = verify(recorded, rows, {"graphs": ["ring-5"], "outdir": "there"}, {"graph"})
    assert agrees
    assert "graphs is ['ring-5'], recorded with ['<b>.csv']" in text
    assert "outdir" not in text
    assert "Not compared: 2" in text


def test_only_the_marked_part_of_the_docs_is_replaced(report, recorded, tmp_path):
    page = tmp_path / "docs" / "verdicts.md"
    page.parent.mkdir()
    page.write_text(f"above\n{TABLES_START}\nstale\n{TABLES_END}\nbelow\n")
    write_record(tmp_path, report.rows, report.provenance)
    text = page.read_text("utf-8")
    assert text.startswith(f"above\n{TABLES_START}") and text.endswith(f"{TABLES_END}\nbelow\n")
    assert "stale" not in text and "<b>" not in text
    assert (
        "| `oja-equivalence` | gpt2: tree | 0.812 | [0.750, ∞] | – | 0.500 | inconclusive |" in text
    )
    page.write_text("no markers")
    with pytest.raises(InputError, match="no place for the table"):
        write_record(tmp_path, report.rows, report.provenance)


def test_a_missing_record_says_how_to_make_one(tmp_path):
    with pytest.raises(InputError, match="`record`"):
        read_recorded(tmp_path / "recorded.json")


@pytest.mark.parametrize(
    ("device", "dtype", "causes"),
    [("Xeon", "float32", []), ("H100", "float32", ["device"]), ("Xeon", "bfloat16", ["precision"])],
)
def test_other_hardware_is_named_as_the_cause_of_a_difference(
    report, recorded, device, dtype, causes
):
    recorded["devices"] = [{"device": "Xeon", "dtype": "float32"}]
    run = report.provenance["config"], STUDIES, [{"device": device, "dtype": dtype}]
    moved = [replace(report.rows[0], measured=0.1), *report.rows[1:]]
    assert re.findall(r"cause is the (\w+)", verify(recorded, moved, *run)[1]) == causes
    assert "cause" not in verify(recorded, report.rows, *run)[1]


def test_numbers_in_running_text_are_written_by_record(report, recorded, tmp_path):
    quote = "It is <!--oja-equivalence[tree] low .0%-->{}<!----> or <!--absent low .1f-->7<!---->."
    (tmp_path / "README.md").write_text(quote.format("stale"))
    write_record(tmp_path, report.rows, report.provenance)
    assert (tmp_path / "README.md").read_text() == quote.format("75%")


def test_the_docs_quote_the_record_and_nothing_else():
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/**/*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    blanked, count = QUOTED_NUMBER.subn(r"\g<opening>?<!---->", text)
    assert count > 20
    assert with_results(blanked, read_references(CHECKOUT)) == text


def test_another_reference_has_its_own_file_and_markers(report, recorded, tmp_path):
    quote = "<!--large:denoising verdict-->{}<!----> <!--denoising verdict-->{}<!---->"
    (tmp_path / "README.md").write_text(quote.format("?", "?"))
    rows = [replace(row, verdict="holds") for row in report.rows if row.study == "graph"]
    config = {"reference": "large"}
    write_record(tmp_path, rows, report.provenance | {"config": config})
    assert (tmp_path / "README.md").read_text() == quote.format("holds", "fails")
    references = read_references(tmp_path)
    assert references["default"] == recorded
    with_others = [*rows, *report.rows[-2:]]
    assert verify(references["large"], with_others, config, STUDIES)[0]


def test_trained_models_may_differ_by_the_seeds_interval(report, recorded):
    recorded["claims"][0] |= {"study": "training", "high": "0.95"}
    for measured, expected in ((1.0, True), (1.03, False)):
        first = replace(report.rows[0], study="training", measured=measured, high=0.95)
        run = [first, *report.rows[1:]], report.provenance["config"], {*STUDIES, "training"}
        assert verify(recorded, *run)[0] == expected

"""The form of a finding, the package's own and a user's."""

import ast
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from study import CHECKOUT, manuals_finding
from subjects import synthetic_subject

import attention_spectra
from attention_spectra import InputError, findings
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import drawn, load_finding, tabulate
from attention_spectra.pca.results import Results, save_results
from attention_spectra.pipeline.execute.job_checks import JobChecks
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan import graph_study as graph
from attention_spectra.pipeline.plan.run import plan_run
from attention_spectra.pipeline.plan.sections import built_in_findings
from attention_spectra.pipeline.plan.targets import (
    check_finding_names,
    check_targets,
    finding_names,
)

EXAMPLE = manuals_finding()


def checked(tmp_path, text, name="mine.py", **config):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    run = plan_run({"findings": str(tmp_path / name), **config}, CHECKOUT)
    (section,) = (section for section in run.sections if section.chapter == "own")
    JobChecks(Workspace(tmp_path), dry_run=True).check(section.tables)
    return section


def test_every_finding_is_planned_and_has_a_name_of_its_own():
    run = plan_run({"data": __file__, "models": ["a/b@step1", "a/b@step2"]}, CHECKOUT)
    assert sorted(finding_names(run.sections)) == built_in_findings()


def test_a_misspelt_name_is_refused_in_the_plan_and_as_a_target(monkeypatch):
    run = plan_run({}, CHECKOUT)
    check_targets(["all", "results/claims.tsv"], ["all"], run.sections)
    with pytest.raises(InputError, match="no target `geomtry`: did you mean `geometry`"):
        check_targets(["geomtry"], ["all"], run.sections)
    with pytest.raises(InputError, match="`data_alignment` has no subject"):
        check_targets(["data_alignment"], ["all"], run.sections)
    monkeypatch.setitem(graph.SUBJECT_KINDS, "synthetic", ("synthetic_metrics", ["enrgy"], []))
    with pytest.raises(InputError, match="`enrgy`: did you mean `energy`"):
        plan_run({}, CHECKOUT)


def test_a_finding_cannot_take_a_rules_name(tmp_path):
    (file := tmp_path / "spectrum.py").write_text(EXAMPLE)
    with pytest.raises(InputError, match=r"spectrum\.py is named like one of the rules"):
        check_finding_names(plan_run({"findings": str(file)}, CHECKOUT).sections, ["spectrum"])


def test_a_findings_target_asks_for_no_other_experiments_walks():
    run = plan_run({"outdir": "absent"}, CHECKOUT, ["off_walk"])
    assert [section.folder for section in run.reported] == ["extended/off_walk"]
    assert [job.rule for job in run.pending(["off_walk"])].count("records") == 1


def test_the_manuals_example_imports_only_public_names():
    public = {"attention_spectra": attention_spectra, "attention_spectra.findings": findings}
    imports = [node for node in ast.parse(EXAMPLE).body if isinstance(node, ast.ImportFrom)]
    ours = [node for node in imports if node.module.startswith("attention_spectra")]
    assert ours and all(a.name in public[n.module].__all__ for n in ours for a in n.names)
    manual = (CHECKOUT / "docs" / "reference" / "findings.md").read_text()
    assert all(re.search(rf"`{name}[`(]", manual) for name in findings.__all__)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def measure", "def mesure", "needs a function `measure"),
        ("def draw", "def plot", "needs a function `draw"),
        ("\n\n", " ", "not valid Python"),
        ('"accuracy-rises"', '"../up"', "`CLAIMS` to map ids"),
        ("import pandas", "import pandsa", "ModuleNotFoundError"),
        ("CLAIMS =", "READS = 'model'\nCLAIMS =", "set READS to one of"),
        ("CLAIMS =", "READS = 'data'\nCLAIMS =", "reads `data`, and this config has none"),
        (EXAMPLE.split('"""')[1], "A title alone", "three paragraphs"),
    ],
)
def test_a_faulty_finding_is_refused_by_its_files_name(tmp_path, old, new, message):
    with pytest.raises(InputError, match=rf"mine\.py.*{message}"):
        checked(tmp_path, EXAMPLE.replace(old, new))


def test_a_users_finding_reads_what_it_names_and_takes_no_other_findings_place(tmp_path):
    as_windows_saves = ("\ufeff" + EXAMPLE.replace("\n", "\r\n")).encode()
    section = checked(tmp_path, as_windows_saves, "geometry.py", models=["a/b", "a/c"])
    assert [source.model for source in section.sources] == ["b", "c"]
    assert section.findings != ["geometry"]
    assert checked(tmp_path, EXAMPLE + "READS = 'pca'\n").study == "pca"


def test_a_measure_that_the_records_lack_is_said_in_place_of_the_figure(tmp_path, caplog):
    (file := tmp_path / "mine.py").write_text(EXAMPLE)
    records = [replace(r, neighbour_probability=None) for r in synthetic_subject(length=99).control]
    source = SimpleNamespace(records=lambda: records, model="old", graph_name="grid")
    tabulate({"mine": load_finding(file)}, [source], {}, tmp_path)
    (row,) = read_table(tmp_path / "claims.tsv").to_dict("records")
    assert (row["claim"], row["verdict"]) == ("accuracy-rises", "not applicable")
    (text,) = drawn(load_finding(file), read_table(tmp_path / "figures/mine.tsv")).axes[0].texts
    for said in (row["statement"], text.get_text(), caplog.text):
        assert "`neighbour_probability`" in said and "`probe.adopt`" in said


def test_the_pca_studys_results_come_back_exactly(tmp_path):
    rng = np.random.default_rng(0)
    arrays = {("GD", "L = ∞"): tuple(rng.random((12, 3))), 7: (np.arange(3),)}
    table = pd.DataFrame({"kind": ["saddle", None], "x": rng.random(2) / 3e9, "run": [0, 1]})
    save_results(tmp_path, paths=arrays, points=table)
    np.testing.assert_equal(Results([tmp_path]).arrays("paths"), arrays)
    pd.testing.assert_frame_equal(Results([tmp_path]).table("points"), table, check_exact=True)

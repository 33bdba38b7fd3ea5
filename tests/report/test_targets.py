"""Runs the rules for the report, `record`, `verify` and `prune` in a copy of the project."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from attention_spectra.pipeline.plan.keys import LIBRARY

pytestmark = pytest.mark.workflow
CONFIG = [
    "models=[]",
    "graphs=ring-6",
    "walk={length: 128, placements: 4}",
    "synthetic={dimension: 8, layers: 2, deep_layers: 4, long_lengths: [320, 640], long_walks: 4}",
]


def test_a_report_is_made_redrawn_recorded_verified_and_pruned(tmp_path):
    project, results = LIBRARY.parents[2], tmp_path / "results"
    shutil.copy(project / "Snakefile", tmp_path)
    for folder in ("workflow", "config", "profiles", "envs"):
        shutil.copytree(project / folder, tmp_path / folder)

    def run(*arguments, succeeds=True):
        program = Path(sys.executable).with_name("snakemake")
        command = [program, "--cores", "1", *arguments, "--config", *CONFIG]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stderr

    closing = re.compile(rf"Verdicts: holds \d.*\nReport: {re.escape(str(results))}/report.html")
    assert len(closing.findall(run("graph_study", "record"))) == 1
    idle = run("graph_study")
    assert "Nothing to be done" in idle and len(closing.findall(idle)) == 1
    assert "Verdicts:" not in run("export_walks")

    # A cache without its records still redraws.
    shutil.rmtree(results / "cache" / "synthetic")
    template = tmp_path / "workflow/src/attention_spectra/report/templates/page.html"
    template.write_text(template.read_text().replace("Is attention a", "A new title"))
    cached = set(results.glob("cache/*/*"))
    run("graph_study")
    assert [job.parent.name for job in set(results.glob("cache/*/*")) - cached] == ["page"]
    assert "A new title" in (results / "report.html").read_text("utf-8")
    (absent,) = json.loads((results / "provenance.json").read_bytes())["absent_jobs"]
    assert absent.startswith("synthetic/")

    # Requesting the log of `verify` runs it on the named study alone, which is cheaper.
    verify = ("graph_study", "results/logs/verify.log")
    assert re.search(r"Verified: all \d\d claims", run(*verify))
    values = tmp_path / "config" / "recorded.json"
    recorded = json.loads(values.read_bytes())
    recorded["claims"][0]["measured"] = "7.0"
    values.write_text(json.dumps(recorded))
    assert "moved: context-rate" in run(*verify, succeeds=False)

    before = set(results.glob("cache/*/*"))
    assert "(cache entries: 1, logs: 1)." in run("prune")
    (removed,) = before - set(results.glob("cache/*/*"))
    assert removed.parent.name == "page"
    assert "Nothing to be done" in run("graph_study")

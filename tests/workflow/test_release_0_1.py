"""An outdir that release 0.1 really wrote: see tests/fixtures/README.md."""

import shutil
import sys
import tarfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from study import Study, jobs_in

pytestmark = pytest.mark.workflow

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "release-5dbe2f3.tar.xz"
# That release's findings, and its way of ablating heads. Later experiments need the model.
STUDIES = [
    *("graph_study", "emergence", "transition_scaling", "semantic_prior", "head_ablation"),
    *("rival_operators", "off_walk", "filter_response", "noise_sweep", "model_scaling", "bridge"),
]
# The other claims' statistics did not test their statements.
SAME_STATISTIC = [
    *("graph-geometry", "periphery-compressed", "denoising", "attention-types", "layer-rate"),
    *("emergence", "semantic-prior", "ablation-accuracy", "ablation-geometry"),
    *("rival-operators", "operator-identified", "off-walk", "noise-tolerance"),
]


def unpacked(root, source):
    study = Study(root, source, root / "work" / "hub")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(study.folder, filter="data")
    with (study.folder / "study.yaml").open("a") as config:
        config.write("  ablation: zero\n")
    return study


def tables(study):
    return {name: pd.read_csv(study.results / name, sep="\t") for name in study.tables()}


def released_records(study):
    return [
        f for rule in ("probe", "ablation") for f in study.results.glob(f"cache/{rule}/*/*.npz")
    ]


@pytest.fixture(scope="module")
def adopted(tmp_path_factory, source):
    """Run on a machine that has neither the hub's model nor the folder's."""
    study = unpacked(tmp_path_factory.mktemp("adopted"), source)
    for models in ("hub", "checkpoint"):
        shutil.rmtree(study.folder / models)
    study.then, study.records = tables(study), released_records(study)
    study.output = study.run(*STUDIES)
    return study


def test_every_figure_and_verdict_comes_again_with_no_model(adopted):
    assert not {"weights", "probe", "ablation"} & set(jobs_in(adopted.output))
    assert adopted.tokens_read() == 0
    now = tables(adopted)
    assert now.keys() > adopted.then.keys() and len(adopted.then) == 29
    lacking = {Path(name).stem for name, table in now.items() if list(table) == ["not drawn"]}
    assert lacking == {
        *("token_scatter", "attention_assumptions", "block_budget", "block_theory"),
    }
    for name, then in adopted.then.items():
        assert set(then) <= set(now[name]), name
    then = adopted.then["claims.tsv"]
    both = then.merge(now["claims.tsv"], on=["claim", "subject"])
    assert len(both) == len(then)
    same = both[both["claim"].isin(SAME_STATISTIC)]
    np.testing.assert_allclose(same["measured_y"], same["measured_x"], atol=2e-4, rtol=1e-4)
    assert not list(adopted.results.rglob("*.yours-*"))


def test_pruning_keeps_them_and_they_go_on_serving(adopted, tmp_path):
    study = adopted.copy(tmp_path / "copy")
    study.run("prune", "--config", "seed=1")
    study.run("prune_records")
    assert len(released_records(study)) == len(adopted.records) > 100
    assert not list(study.results.glob("cache/records/*"))
    shutil.rmtree(study.results / ".published")
    pending = study.pending(*STUDIES)
    assert pending["records"] > 0 and "probe" not in pending


def test_a_damaged_record_of_the_release_is_read_again_alone(tmp_path, source):
    study = unpacked(tmp_path, source)
    record = next(study.results.glob("cache/probe/metro.checkpoint-*/noisy.1.npz"))
    record.write_bytes(record.read_bytes()[:-30])
    assert "noisy.1.npz is damaged" in study.run("graph_study", "--until", "records")
    assert study.tokens_read() == 97


RULES = """all graph_study pca_study extended export_walks verify record prune family_graph
file_graph word_list spectrum plain_vocabulary walks synthetic controls imported_states
probe_metrics synthetic_metrics imported_metrics model vocabulary probe pca_landscapes pca_training
pca_wishart pca_sweeps pca_limits pca_table experiment_walks ablation experiment figures claims page
publish_report publish_figures+pca"""
IMPORTS = {
    "experiments.sources": ["Findings", "Settings", "Source"],
    "metrics.curves": ["curve"],
    "metrics.predictions": ["window_accuracy"],
    "figures.lines": ["context_axis", "draw_lines"],
    "figures.theme": ["panels"],
    "llm.heads": ["ablated", "head_scores"],
}


def test_its_rules_and_imports_are_still_there_and_each_finding_is_a_target(fresh):
    fresh.program = (sys.executable, "-m", "snakemake", f"-s{fresh.project}/workflow/Snakefile")
    listed = {line.split()[0] for line in fresh.run("--list-rules").splitlines() if line}
    assert {*RULES.split(), "geometry", "oja", "bridge"} <= listed
    for module, names in IMPORTS.items():
        assert set(names) <= set(vars(import_module(f"attention_spectra.{module}")))

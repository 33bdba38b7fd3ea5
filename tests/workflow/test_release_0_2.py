"""Outdirs that release 0.2 really wrote: see tests/fixtures/README.md."""

import shutil
import tarfile
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from huggingface_hub import constants
from study import CHECKOUT, Study, jobs_in

from attention_spectra import load_run
from attention_spectra.core.arrays import load
from attention_spectra.core.record import Record
from attention_spectra.pipeline.execute.fill_store import fill_store
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan import measurement_version
from attention_spectra.pipeline.plan.run import plan_run
from attention_spectra.pipeline.plan.sections import built_in_findings

pytestmark = pytest.mark.workflow

ARCHIVE = Path(__file__).parents[1] / "fixtures" / "release-ebe08d4.tar.xz"
EXPERIMENTS = sorted(set(built_in_findings("extended")) - {"word_lists", "neighbour_code"})
# Each config file's outdir and targets.
RUNS = {
    "study.yaml": ("results", ["graph_study", *EXPERIMENTS]),
    "zero.yaml": ("zero", ["head_ablation"]),
    "prompt.yaml": ("prompt", ["graph_study"]),
    "walks.yaml": ("walks", ["graph_study"]),
}
# A compacted record has its means in a basis of its own, so only their inner products compare.
MEANS = ("word_means", "own_means")
CORRECTED = ("transition", "transition-scaling")  # their fit now ends where accuracy levels off
NO_MEASURES = ("source", "blind")


def unpacked(root, source):
    study = Study(root, source, root / "work" / "hub")
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(study.folder, filter="data")
    return study


def records_in(study):
    """By outdir, subject, condition, placement and walks."""
    records = {}
    for file in study.folder.glob("*/cache/records/*/*.npz"):
        record, subject = load(file, Record), file.parent.name.rpartition("-")[0]
        outdir = file.relative_to(study.folder).parts[0]
        records[outdir, subject, file.name, record.walks.tobytes(), record.words] = record
    return records


def differing_fields(new, old):
    def agree(name):
        now, then = getattr(new, name), getattr(old, name)
        if then is None:
            return True  # a measure that was added later
        if not isinstance(then, np.ndarray):
            return now == then
        if now is None or now.shape != then.shape:
            return False
        if name in MEANS:
            now, then = now @ now.mT, then @ then.mT
        return np.allclose(now, then, rtol=2e-3, atol=1e-3, equal_nan=True)

    return [f.name for f in fields(Record) if f.name not in NO_MEASURES and not agree(f.name)]


@pytest.fixture(scope="module")
def released(tmp_path_factory, source):
    return unpacked(tmp_path_factory.mktemp("released"), source)


def test_the_fixture_has_every_measure_and_intervention_and_the_comparison_sees_each(released):
    records = records_in(released)
    conditions = {name.partition(".")[0].partition("-")[0] for _, _, name, *_ in records}
    assert conditions >= {
        *("induction", "previous_token", "neighbour", "like_induction", "like_neighbour"),
        *("random", "ideal", "indifferent", "without_low", "without_high", "without_random"),
    }
    noticed = set()
    for record in records.values():
        for name, value in vars(record).items():
            if name not in noticed and isinstance(value, np.ndarray) and value.dtype.kind == "f":
                noticed |= {*differing_fields(replace(record, **{name: 1.02 * value}), record)}
    assert noticed >= {*MEANS, "theory_fit", "block_power", "attention_share", "attention_null"}


def test_the_measuring_code_still_gives_its_versions_records(
    released, tmp_path, source, monkeypatch
):
    """If only the digest differs, renew it. If the records do, raise the version as well."""
    study = unpacked(tmp_path, source)
    monkeypatch.chdir(study.folder)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(study.hub_cache))
    for config, (outdir, targets) in RUNS.items():
        shutil.rmtree(study.folder / outdir)
        settings = yaml.safe_load((study.folder / config).read_bytes())
        run = plan_run(settings, CHECKOUT, targets)
        workspace, pending = Workspace(run.plan.cache), run.pending(targets)
        fill_store(run.passes, pending, workspace)
        for job in pending:
            if job.rule == "records":
                make(job, workspace)
    then, now = records_in(released), records_in(study)
    assert now.keys() == then.keys() and len(now) > 90
    assert {key[:3]: differing_fields(now[key], then[key]) for key in now} == {
        key[:3]: [] for key in now
    }
    assert measurement_version.measuring_digest() == measurement_version.VERSION_DIGEST


def test_its_results_open_as_they_are(released):
    run = load_run(released.results)
    assert run.subjects == ["tiny on ring-6", "checkpoint on ring-6"]
    assert run.record("checkpoint").own_means is not None
    assert len(run.claims) == len(pd.read_csv(released.results / "claims.tsv", sep="\t"))
    assert run.plot("geometry").axes and run.plot("comparison").axes and len(run.scores())


@pytest.mark.parametrize("config", RUNS)
def test_no_record_is_measured_again(tmp_path, source, config):
    study, (outdir, targets) = unpacked(tmp_path, source), RUNS[config]
    claims = study.folder / outdir / "claims.tsv"
    then = pd.read_csv(claims, sep="\t")
    output = study.run(*targets, configfile=config)
    assert not {"weights", "probe", "ablation"} & set(jobs_in(output))
    assert study.tokens_read() == 0
    assert not list(study.folder.rglob("*.yours-*"))
    both = then.merge(pd.read_csv(claims, sep="\t"), on=["claim", "subject"])
    assert len(both) == len(then)
    both = both[~both["claim"].isin(CORRECTED)]
    np.testing.assert_allclose(both["measured_y"], both["measured_x"], atol=2e-4, rtol=1e-4)


def test_its_small_vocabulary_suffices_for_the_experiment_that_wants_more_words(tmp_path, source):
    study = unpacked(tmp_path, source)
    study.run("word_lists", configfile="study.yaml")
    assert (study.results / "figures/extended/word_lists/word_lists.png").is_file()


def test_a_store_of_that_release_outlives_the_files_that_are_not_loaded(tmp_path, source):
    study = unpacked(tmp_path, source)
    records = ("graph_study", "--until", "records")
    study.run(*records, configfile="prompt.yaml")
    (study.folder / "checkpoint" / "optimizer.pt").unlink()
    for rule in ("model", "records"):
        shutil.rmtree(study.folder / "prompt" / "cache" / rule)
    assert jobs_in(study.run(*records, configfile="prompt.yaml"))["records"] == 1
    assert study.tokens_read() == 0

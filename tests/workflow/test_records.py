"""A model reads no walk twice. These count the tokens that reach it."""

import shutil

import numpy as np
import pytest
from study import jobs_in

pytestmark = pytest.mark.workflow

WALK = 97  # tokens
RECORDS = ("graph_study", "--until", "records")


def test_only_new_walks_are_read_and_pruning_spares_their_records(study):
    study.configure(walk={"noise": 0.3, "placements": 3}, probe={"placements_per_job": 1})
    assert jobs_in(study.run(*RECORDS))["probe"] == 1
    assert study.tokens_read() == (2 + 3) * WALK  # two noisy walks, and the new placement's three

    def stored():
        return len(list(study.results.glob("cache/store/*/*/record.npz")))

    entries = set(study.results.glob("cache/*/*"))
    listing = study.run("prune", "--dry-run")
    assert entries == set(study.results.glob("cache/*/*"))
    going, _, staying = listing.partition("only `prune_records` removes")
    assert "cache/walks/" in going and "cache/store/" not in going
    assert "lab/tiny: 0.0 MB" in staying and "(cache entries: 2," in staying
    study.run("prune")
    assert stored() == 12
    assert all(str(e.relative_to(study.folder)) in going for e in entries if not e.exists())
    refusal = study.run("prune_records", "--config", "models=./typo", succeeds=False)
    assert "the model ./typo has no records" in refusal.splitlines()[-1] and stored() == 12
    study.run("prune_records")
    assert stored() == 10


def test_an_upgrade_needs_no_pass_and_no_model(study, tmp_path):
    tables = study.cached_tables()
    for folder in study.results.glob("cache/*_metrics"):
        shutil.rmtree(folder)
    for module in (*study.library.rglob("*.py"), *study.scripts.glob("*.py")):
        module.write_text(f"{module.read_text()}# upgraded\n")
    study.hub_cache = tmp_path / "empty"
    ran = jobs_in(study.run("graph_study", "--until", "probe_metrics", "--config", "device=cuda"))
    assert len(list(study.results.glob("cache/model/*"))) == 2
    assert "records" in ran and not {"weights", "probe"} & set(ran)
    assert study.tokens_read() == 0
    assert len(study.cached_tables()) > 10 and study.cached_tables().items() <= tables.items()


def test_only_the_placement_that_is_drawn_keeps_its_tokens(finished):
    (entry,) = finished.results.glob("cache/records/*")
    kept = {file.stem for file in entry.glob("*.npz") if np.load(file)["sample_states"].size}
    assert kept == {"clean.0"}


def test_a_store_that_was_deleted_costs_nothing_until_it_is_needed(study):
    for name in ("store", "records"):
        shutil.rmtree(study.results / "cache" / name)
    assert study.pending() == {}

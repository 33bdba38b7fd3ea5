from dataclasses import replace

import numpy as np
import pytest

from attention_spectra import load_graph
from attention_spectra.compat.cache_0_1 import Cache01
from attention_spectra.core.arrays import load, save
from attention_spectra.core.digests import digest
from attention_spectra.core.entries import is_complete, writing
from attention_spectra.core.interventions import (
    AblateHeads,
    AblateTopHeads,
    RemoveModes,
    SubstituteAttention,
)
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.store import Store
from attention_spectra.core.trial import Trial


def written(entry, text="whole"):
    with writing(entry, {}) as folder:
        (folder / "tables").mkdir()
        (folder / "tables" / "a.tsv").write_text(text)
    return entry


@pytest.mark.parametrize("file", ["tables/a.tsv", "job.json"])
@pytest.mark.parametrize("content", [None, "", "whale", "[]", "7"])
def test_an_entry_is_complete_only_as_it_was_written(tmp_path, file, content):
    entry = written(tmp_path / "entry")
    assert is_complete(entry)
    (entry / file).unlink()
    if content is not None:
        (entry / file).write_text(content)
    assert not is_complete(entry)
    assert is_complete(written(entry))


def test_two_writers_of_one_entry_leave_each_other_alone(tmp_path):
    with writing(tmp_path / "entry", {}) as first:
        written(tmp_path / "entry")
        (first / "late").write_text("still there")
    assert is_complete(tmp_path / "entry")
    assert [path.name for path in tmp_path.iterdir()] == ["entry"]


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), writing(tmp_path / "entry", {}):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("stored", "asked", "found"),
    [
        ("auto", "auto", True),
        ("auto", "bfloat16", True),
        ("auto", "float32", False),
        ("bfloat16", "auto", True),
        ("bfloat16", "float32", False),
    ],
)
def test_a_record_serves_the_precision_that_it_has(tmp_path, stored, asked, found):
    nothing_older = Cache01(tmp_path, "model", adopts_records=False)
    store = Store(tmp_path, ["1"], nothing_older, tmp_path)
    store.save_record("key", stored, lambda file: file.touch(), {"source": {"dtype": "bfloat16"}})
    assert (replace(store, versions=["2", "1"]).record("key", asked) is not None) == found
    assert replace(store, versions=["2"]).record("key", stored) is None


@pytest.mark.parametrize(
    ("intervention", "key"),
    [
        (AblateHeads([(0, 1)]), {"heads": [[0, 1]]}),
        (AblateHeads([(0, 1)], to_mean=True), {"heads": [[0, 1]], "to_mean": True}),
        (
            AblateTopHeads("induction", 2, 7, True, matched_seed=9),
            {"top": "induction", "count": 2, "seed": 7, "matched": 9, "to_mean": True},
        ),
        (
            SubstituteAttention(1, [[[0.1, 0.8, 0.1]]], False),
            {"first": 1, "shares": [[[0.1, 0.8, 0.1]]], "neighbours": False},
        ),
        (RemoveModes("low", 3, 5), {"modes": "low", "layer": 3, "seed": 5}),
    ],
)
def test_a_stored_intervention_has_the_key_that_release_0_2_gave_it(tmp_path, intervention, key):
    nodes = np.array([[0, 1]])
    save(tmp_path / "t.npz", Trial("x", 0, ("a", "b"), nodes, nodes, nodes[0], False, intervention))
    loaded = load(tmp_path / "t.npz", Trial).intervention
    assert type(loaded) is type(intervention)
    assert digest(loaded.key) == digest(intervention.key) == digest(key)


def test_a_trials_key_names_what_is_read_and_nothing_else():
    ring, model = load_graph("ring-4").adjacency, ModelSource("m", "a", "m", "a", 99, 2, 2, 8, 999)
    trial = Trial(
        "clean", 0, tuple("abcd"), np.array([[0, 1, 2, 3]]), np.array([[0, 4]]), np.array([1])
    )
    changes = {
        "words": tuple("bacd"),
        "walks": trial.walks.reshape(2, 2),
        "windows": np.array([[1, 4]]),
        "sample_positions": np.array([2]),
        "sample_every_layer": True,
        "intervention": AblateHeads([(0, 1)]),
    }
    keys = [replace(trial, **{name: value}).key(ring, model) for name, value in changes.items()]
    keys += [trial.key(1 - np.eye(4), model), trial.key(ring, replace(model, commit="b"))]
    keys += [trial.key(ring, replace(model, base_commit=commit)) for commit in "ab"]
    keys.append(trial.key(ring, replace(model, opening_length=2)))
    assert len({trial.key(ring, model), *keys}) == 12
    assert trial.key(ring, replace(model, opening_length=1)) == trial.key(ring, model)
    assert replace(trial, condition="noisy", placement=3).key(5 * ring, model) == trial.key(
        ring, model
    )

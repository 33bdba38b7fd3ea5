"""Several models in one run, and what the pipeline and `study` share."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from study import HUB_ID, TINY
from tiny_models import byte_level_tokenizer, save_tiny_model, tiny_model

import attention_spectra
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.graph import geometry
from attention_spectra.graphs.nouns import NOUNS

pytestmark = pytest.mark.workflow

MEASURES = """subject graph condition placement layer context alignment own_word_alignment
distance_correlation accuracy kl"""
STATIONS = ["north", "east", "south", "west", "centre"]


def test_study_repeats_a_run_from_its_store_and_load_run_opens_it(study):
    """This process cannot find the model, so every record comes from the store."""
    run = attention_spectra.load_run(study.results)
    again = attention_spectra.study(HUB_ID, "ring-6", outdir=study.results, **TINY["walk"])
    assert list(run.measures) == MEASURES.split()
    assert run.subjects == ["tiny on ring-6", "synthetic model on ring-6"]
    for table, subject in (("measures", "tiny"), ("claims", "tiny on ring-6")):
        rows = getattr(run, table)
        published = rows[rows["subject"].str.startswith(subject)]
        pd.testing.assert_frame_equal(getattr(again, table), published, check_dtype=False)
    for condition in ("noisy", "control"):
        ours, theirs = (own.record("tiny", condition, 1).word_means for own in (run, again))
        np.testing.assert_array_equal(ours, theirs)
    for name, subject in (("comparison", "ring-6"), ("energy", "synthetic model"), ("oja", None)):
        assert run.plot(name, subject).axes[0].lines


CHAIN = "from,to\n" + "".join(
    f"{NOUNS[k]},{NOUNS[(k + s) % 5]}\n" for k in range(5) for s in (1, 2)
)
NAMELESS = "0,1,0,1,1\n1,0,1,0,0\n0,1,0,1,0\n1,0,1,0,1\n1,0,0,1,0\n"


def test_study_and_the_pipeline_agree_on_users_graphs_under_a_prompt(fresh, monkeypatch):
    """Each measures for itself, on a table without names and on a directed chain."""
    monkeypatch.chdir(fresh.folder)
    tokenizer = byte_level_tokenizer(NOUNS[:8])
    tokenizer.save_pretrained("model")
    tiny_model(vocabulary=len(tokenizer)).save_pretrained("model")
    (fresh.folder / "chain.csv").write_text(CHAIN)
    (fresh.folder / "nameless.csv").write_text(NAMELESS)
    graphs, prompt = ["nameless.csv", "chain.csv"], {"separator": ", ", "prefix": "Go on:"}
    settings = {"models": "model", "synthetic": False, "walk": {"directed": True}}
    fresh.configure(graphs=graphs, prompt=prompt, **settings)
    fresh.run("graph_study", "--until", "claims")

    results = attention_spectra.study("model", graphs, prompt=prompt, directed=True, **TINY["walk"])
    (entry,) = fresh.results.glob("cache/claims/*")
    for name in ("measures", "claims"):
        ours, theirs = getattr(results, name), read_table(entry / f"{name}.tsv")
        numbers = ours.select_dtypes("number").columns
        pd.testing.assert_frame_equal(ours[numbers], theirs[numbers], atol=1e-3, rtol=1e-2)
        assert ours["subject"].equals(theirs["subject"])
    assert results.claims["verdict"].equals(read_table(entry / "claims.tsv")["verdict"])
    (tables,) = fresh.results.glob("cache/probe_metrics/graph.nameless.*")
    labels = [
        [text.get_text() for axes in figure.axes for text in axes.texts]
        for figure in (
            results.plot("geometry", "model on nameless"),
            geometry.draw(read_table(tables / "figures" / "geometry.tsv")),
        )
    ]
    assert (
        [text for text in labels[0] if text in NOUNS] == [t for t in labels[1] if t in NOUNS] != []
    )


def test_checkpoints_and_another_model_read_the_same_words_and_are_compared(fresh, monkeypatch):
    monkeypatch.chdir(fresh.folder)
    for step in (100, 20):  # these could read the stations' own names
        save_tiny_model(f"run/checkpoint-{step}", [*STATIONS, *NOUNS[:8]], context=128, seed=step)
    save_tiny_model("other", NOUNS[1:8], context=128)
    pairs = zip(STATIONS, np.roll(STATIONS, 1), strict=True)
    (fresh.folder / "metro.csv").write_text(
        "source,target\n" + "".join(f"{a},{b}\n" for a, b in pairs)
    )
    models, folder = ["run/checkpoint-*", "other"], fresh.results / "figures/comparison/metro"
    found = attention_spectra.study(models, "metro.csv", outdir="results", **TINY["walk"])
    for words in fresh.results.glob("cache/store/*/words-*"):
        shutil.rmtree(words)

    fresh.configure(
        models=models, graphs="metro.csv", walk={"placements": 3}, figures={"width": 3.4}
    )
    output = fresh.run("comparison")

    # Each model has the seven records that `study` left, and three of the new placement.
    assert len(list(fresh.results.glob("cache/store/*/*/record.npz"))) == 3 * (7 + 3)
    assert fresh.tokens_read() < 3 * 7 * 97
    assert "checkpoint-20 has other words than it would alone on 5 of 5 nodes" in output
    records = map(attention_spectra.load_record, fresh.results.glob("cache/records/*/clean.0.npz"))
    assert [record.words for record in records] == [tuple(NOUNS[1:6])] * 3
    assert len(list(fresh.results.glob("cache/controls/*"))) == 3  # run, other, synthetic
    table = pd.read_csv(folder / "checkpoints.tsv", sep="\t")
    assert table.query("panel == 'accuracy' and series == 'run'")["x"].tolist() == [20, 100]
    assert "Paired difference from checkpoint-20" in (folder / "comparison.tex").read_text()
    with Image.open(folder / "comparison.png") as picture:
        assert picture.width == pytest.approx(3.4 * 220, abs=10)
    (remark,) = fresh.results.glob("cache/compare/*/remark.txt")
    assert "The models read nouns in place of the node names" in remark.read_text()
    assert "The model read nouns" in found.plot("energy", "other").texts[0].get_text()

    run = attention_spectra.load_run(fresh.results)
    assert len(run.subjects) == run.measures["subject"].nunique() == 4
    assert run.record("other", placement=2).words
    assert re.search(r"All subjects on metro:\n  checkpoint-20: alignment 0\.\d+, ", output)

    # The shared words are stored too, so a run that has lost all else needs no model.
    for stage in ("shared_words", "vocabulary", "walks", "records", "compare", "figures"):
        shutil.rmtree(fresh.results / "cache" / stage)
    pending = fresh.pending("graph_study")
    assert pending["records"] == 3 and "probe" not in pending

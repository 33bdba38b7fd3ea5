"""`study`, on tiny models."""

import gc
import json
import tempfile

import nbformat
import networkx as nx
import numpy as np
import pytest
from nbclient import NotebookClient
from study import CHECKOUT, manuals_finding
from tiny_models import save_tiny_model, tiny_model, tiny_tokenizer

from attention_spectra import InputError, alignment, load_graph, load_run, probe, study
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.llm.trials import TrialRunner

pytestmark = pytest.mark.slow

SHORT = {"length": 48, "placements": 2, "windows": 3}
TOKENIZER = tiny_tokenizer(NOUNS[:20])
NO_MANGO = tiny_tokenizer([noun for noun in NOUNS[:20] if noun != "mango"])


@pytest.fixture
def readings(monkeypatch):
    trials, read = [], TrialRunner.run
    monkeypatch.setattr(TrialRunner, "run", lambda *given: trials.append(given[2]) or read(*given))
    return trials


def test_a_loaded_model_gives_the_probes_record_and_stores_nothing(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    model, graph = tiny_model(), load_graph("ring-6")
    found = study(
        model, graph, tokenizer=TOKENIZER, full_width=True, outdir=tmp_path / "out", **SHORT
    )
    record = found.record("model", "shuffled", 0)
    direct = probe(model, graph, record.walks, tokenizer=TOKENIZER, windows=record.windows)
    assert not record.compacted
    np.testing.assert_allclose(record.word_means, direct.word_means, atol=1e-5)
    assert "loaded models are not kept" in caplog.text
    for asked in (["other"], ["model", "dirty"], ["model", "clean", 2]):
        with pytest.raises(InputError, match=["subject", "condition", "placement"][len(asked) - 1]):
            found.record(*asked)
    with pytest.raises(InputError, match="did you mean `geometry`"):
        found.plot("geomtry")
    del found
    gc.collect()
    assert not list(tmp_path.glob("attention-spectra-*")) and not (tmp_path / "out").exists()


def test_compared_models_read_the_same_words_and_a_change_is_noticed(caplog):
    models = {"whole": (tiny_model(), TOKENIZER), "lacking": (tiny_model(seed=1), NO_MANGO)}
    apart = study(models, "ring-15", same_words=False, **SHORT)
    assert apart.record("whole").words == tuple(NOUNS[:15]) != apart.record("lacking").words
    caplog.clear()
    found = study(models, "ring-15", **SHORT)
    assert found.record("whole").words == apart.record("lacking").words
    first, second = (found.record(name, placement=1) for name in models)
    assert first.words == second.words and (first.walks == second.walks).all()
    (said,) = (line for line in caplog.messages if "same words" in line)
    assert "whole has other words" in said and "4 of 15 nodes" in said and "'mango'" in said


def test_the_store_serves_a_model_again_in_company_but_not_at_another_width(tmp_path, readings):
    first, second = (save_tiny_model(tmp_path / f"m{n}", NOUNS[:8], seed=n) for n in range(2))
    settings = {"outdir": tmp_path / "out", **SHORT}
    assert study(first, "ring-6", **settings).record().compacted
    assert len(readings) == 7
    study([second, first], "ring-6", **settings)
    assert len(readings) == 14
    assert not study(first, "ring-6", full_width=True, **settings).record().compacted


def test_a_folder_that_changes_between_calls_is_described_and_tokenised_afresh(tmp_path):
    folder, settings = tmp_path / "model", {"outdir": tmp_path / "out", **SHORT}
    save_tiny_model(folder, NOUNS[:8])
    assert study(folder, "ring-6", **settings).record().words == tuple(NOUNS[:6])
    save_tiny_model(folder, NOUNS[2:10], num_hidden_layers=3)
    record = study(folder, "ring-6", **settings).record()
    assert record.words == tuple(NOUNS[2:8]) and len(record.word_means) == 4
    descriptions = (
        file.read_text() for file in tmp_path.glob("out/cache/store/*/model/facts.json")
    )
    assert sorted(json.loads(text)["blocks"] for text in descriptions) == [2, 3]


def test_weights_that_are_overwritten_during_the_call_store_nothing(tmp_path, monkeypatch):
    folder, run = save_tiny_model(tmp_path / "model", NOUNS[:8]), TrialRunner.run

    def run_and_overwrite(*arguments):
        other = save_tiny_model(tmp_path / "other", NOUNS[:8], seed=1)
        (other / "model.safetensors").replace(folder / "model.safetensors")
        return run(*arguments)

    monkeypatch.setattr(TrialRunner, "run", run_and_overwrite)
    with pytest.raises(InputError, match=r"model\.safetensors has changed"):
        study(folder, "ring-6", outdir=tmp_path / "out", **SHORT)
    assert not list(tmp_path.glob("out/cache/store/*/*/record.npz"))


def test_several_graphs_and_a_users_finding(tmp_path):
    (file := tmp_path / "mine.py").write_text(manuals_finding())
    graphs = ["ring-6", nx.path_graph(NOUNS[3:8])]
    results = study((tiny_model(), TOKENIZER), graphs, findings=file, noise=0.2, **SHORT)
    assert results.subjects == ["model on ring-6", "model on graph 2"]
    assert results.record("model on graph 2").words == tuple(NOUNS[3:8])
    assert set(results.scores("graph 2")["condition"]) == {"clean", "noisy"}
    assert results.plot("mine").axes[0].lines


def test_records_that_auto_took_in_the_wrong_precision_get_a_notice(tmp_path, caplog, readings):
    folder, settings = tmp_path / "model", {"outdir": tmp_path / "out", **SHORT}
    save_tiny_model(folder, NOUNS[:8])
    study(folder, "ring-6", **settings)
    assert "bfloat16" not in caplog.text
    for file in tmp_path.glob("out/cache/store/*/*-auto/job.json"):  # as from a GPU, in 0.2
        file.write_text(file.read_text().replace("float32", "bfloat16"))
    study(folder, "ring-6", **settings)
    assert "set probe.dtype=float32 to measure them afresh" in caplog.text and len(readings) == 7
    study(folder, "ring-6", dtype="float32", **settings)
    assert len(readings) == 14


def test_a_loaded_model_is_compared_with_the_folder_that_it_came_from(tmp_path):
    folder, model = save_tiny_model(tmp_path / "final", NOUNS[:8]), tiny_model(seed=1)
    model.name_or_path = str(folder)
    found = study([(model, TOKENIZER), folder], "ring-6", **SHORT)
    assert found.subjects == ["final (1) on ring-6", "final on ring-6"]
    means = found.scores().query("score == 'alignment'").set_index("subject")["mean"]
    own, difference = means["final"]
    assert difference == pytest.approx(own - means["final (1)"], abs=1e-6) and difference
    assert "\\toprule" in found.latex("ring-6") and "final (1)" in found.latex()


def test_a_lone_checkpoint_is_left_off_the_plot_with_a_notice(caplog):
    names = ["a/step1", "a/step2", "b/step3"]
    study(dict.fromkeys(names, (tiny_model(), TOKENIZER)), "ring-6", **SHORT).plot("checkpoints")
    assert "the plot of checkpoints leaves out 'b/step3':" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: study("a/b", "ring-6", lenght=9), "did you mean `length`"),
        (lambda: study("a/b", "ring-6", placements=0), "`walk.placements`"),
        (lambda: study([], "ring-6"), "at least one"),
        (lambda: study(3, "ring-6"), "model: give a hub id"),
        (lambda: study(tiny_model(), "ring-6"), "needs its loaded tokenizer"),
        (lambda: study((tiny_model(), TOKENIZER), "ring-6", length=600), "at most 511 words"),
        (lambda: alignment(np.eye(6), "ring-6"), "what `load_graph` returns"),
        (lambda: load_run("absent"), "no finished run"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_example_notebook_ends_in_a_figure_without_snakemake(tmp_path):
    notebook = nbformat.read(CHECKOUT / "examples" / "compare_models.ipynb", as_version=4)
    assert len(notebook.cells) < 10
    models = [str(save_tiny_model(tmp_path / f"m{n}", NOUNS[:12], seed=n)) for n in range(2)]
    (settings,) = (cell for cell in notebook.cells if cell.metadata.get("tags") == ["parameters"])
    settings.source += f"\nMODELS = {models}\nSETTINGS |= {SHORT}"
    settings.source += "\nimport sys; sys.modules['snakemake'] = None"
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "image/png" in notebook.cells[-1].outputs[-1].data
    assert (tmp_path / "comparison.pdf").is_file()

"""The experiments that change or split attention, on models that have little or none."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from subjects import intervened_trials, trials_of
from tiny_models import byte_level_tokenizer, tiny_model, tiny_tokenizer

from attention_spectra import load_graph, spectrum
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.extended import head_ablation, ideal_attention, mode_removal
from attention_spectra.findings.form import drawn, load_finding, tabulate
from attention_spectra.findings.graph.block_budget import part_gains
from attention_spectra.findings.sources import Source
from attention_spectra.llm.trials import TrialRunner
from attention_spectra.metrics.energy import low_log_odds, mode_power
from attention_spectra.pipeline.plan.keys import LIBRARY

pytestmark = pytest.mark.slow

GRAPH = load_graph("ring-6")
MODELS = {
    "recurrent": ("mamba", {}),
    "hybrid": ("qwen3_5_text", {}),
    "early": ("lfm2", {"layer_types": ["full_attention", "conv"]}),
}
# By finding and model: what the notes of its verdicts say.
SAID = {
    "head_ablation": ["no softmax attention", "in 2 of the", "fewer heads than"],
    "ideal_attention": ["no softmax attention", "in 2 of the", "upper half has no"],
    "filter_response": ["no softmax attention", "in 2 of the", "in 1 of the"],
    "mode_removal": ["", "", ""],
}


@cache
def source_of(model, folder):
    family, settings = MODELS[model]
    runner = TrialRunner(tiny_model(family, **settings), tiny_tokenizer(GRAPH.words))
    clean, shuffled = (trials_of(GRAPH, name, 2, 96) for name in ("clean", "shuffled"))
    records = {trial: runner.run(GRAPH, trial) for trial in (*clean, *shuffled)}
    intact = [records[trial] for trial in clean]
    ablation = {"ablated_heads": [5], "ablated_shares": [], "ablation": "mean"}
    for finding in (head_ablation, ideal_attention, mode_removal):
        for trial in intervened_trials(finding.design, GRAPH, intact, **ablation):
            records[trial] = runner.run(GRAPH, trial)
    (folder / model).mkdir()
    for trial, record in records.items():
        record.save(folder / model / trial.file_name)
    return Source(model, 1, "ring", GRAPH, [], [folder / model], 0)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("records")


@pytest.mark.parametrize("name", SAID)
@pytest.mark.parametrize("model", MODELS)
def test_an_experiment_is_judged_or_says_why_not(folder, tmp_path, model, name):
    finding = load_finding(LIBRARY / "findings" / "extended" / f"{name}.py")
    tabulate({name: finding}, [source_of(model, folder)], {"seed": 0}, tmp_path)
    claims, said = read_table(tmp_path / "claims.tsv"), SAID[name][list(MODELS).index(model)]
    assert claims["note"].fillna("").str.contains(said).all()
    judged = said.startswith("in ") or not said
    assert claims["measured"].notna().any() == judged
    figure = drawn(finding, read_table(tmp_path / "figures" / f"{name}.tsv"))
    shown = figure.get_suptitle() if judged else figure.axes[0].texts[0].get_text()
    assert said in " ".join(shown.split())


def test_a_hybrids_parts_add_up_to_the_whole_models_gain(folder):
    records, modes = source_of("hybrid", folder).records(), spectrum(GRAPH)
    gains = part_gains(records, modes)
    assert (gains[:2, :, ::2] == 0).all() and (gains[2, :, 1::2] == 0).all()
    ends = np.array([[mode_power(r.word_means[at, -1], modes) for at in (0, -1)] for r in records])
    whole = np.diff(low_log_odds(ends, modes)).ravel()
    np.testing.assert_allclose(gains.sum(axis=(0, 2)), whole, atol=1e-3)


@pytest.mark.parametrize(
    ("prompt", "defined"), [({"separator": ", "}, False), ({"chat": True}, True)]
)
def test_the_papers_attention_is_not_put_in_between_separators(tmp_path, prompt, defined):
    tokenizer = byte_level_tokenizer(GRAPH.words)
    runner = TrialRunner(tiny_model(vocabulary=len(tokenizer)), tokenizer)
    clean = [replace(trial, prompt=prompt) for trial in trials_of(GRAPH, "clean", 2, 48)]
    intact = [runner.run(GRAPH, trial) for trial in clean]
    changed = intervened_trials(ideal_attention.design, GRAPH, intact, prompt=prompt)
    assert bool(changed) == defined
    for trial in (*clean, *changed):
        runner.run(GRAPH, trial).save(tmp_path / trial.file_name)
    finding = load_finding(LIBRARY / "findings" / "extended" / "ideal_attention.py")
    tabulate({"ideal": finding}, [Source("", 1, "ring", GRAPH, [], [tmp_path], 0)], {}, tmp_path)
    claims = read_table(tmp_path / "claims.tsv")
    assert claims["measured"].notna().all() == defined
    assert claims["note"].fillna("").str.contains("prompt.separator").all() != defined

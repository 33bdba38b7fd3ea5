"""`study(arms=…)`: a user's interventions, and when their records are stored."""

import importlib
import sys
from copy import deepcopy

import numpy as np
import pytest
import torch
from tiny_models import save_tiny_model, tiny_model, tiny_tokenizer

from attention_spectra import InputError, ablate_heads, edit_states, load_graph, probe, study
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.llm.trials import TrialRunner

pytestmark = pytest.mark.slow

SHORT = {"length": 48, "placements": 4, "windows": 3, "conditions": ["clean"]}
TOKENIZER, RING = tiny_tokenizer(NOUNS[:20]), load_graph("ring-6")


@pytest.fixture
def passes(monkeypatch):
    conditions, run = [], TrialRunner.run

    def counted(runner, graph, trial):
        conditions.append(trial.condition)
        return run(runner, graph, trial)

    monkeypatch.setattr(TrialRunner, "run", counted)
    return conditions


def push_late_states(states, walk):
    states[40] += 3  # this would fail on the 32 tokens in which sinks are sought
    return states + torch.as_tensor(walk)[:, None]


@pytest.mark.parametrize("family", ["llama", "granite"])
@pytest.mark.parametrize("layer", [0, 1])
def test_combined_arms_equal_zeroed_weights_and_a_plain_hook(family, layer):
    model = tiny_model(family)
    arm = edit_states(layer, push_late_states) + ablate_heads([(1, 0)])
    settings = SHORT | {"placements": 1, "full_width": True}
    record = study((model, TOKENIZER), RING, arms={"both": arm}, **settings).record(None, "both")

    by_hand, walk = deepcopy(model), record.walks[0]
    attention = by_hand.model.layers[1].self_attn
    attention.o_proj.weight.data[:, : attention.head_dim] = 0

    def hook(_block, inputs):
        inputs[0][0, 1:] = push_late_states(inputs[0][0, 1:].clone(), walk)

    by_hand.model.layers[layer].register_forward_pre_hook(hook)
    with torch.no_grad():
        logs = by_hand(torch.tensor(record.token_ids)).logits[0, 1:].log_softmax(-1)
    words = [record.token_ids[0, 1:][walk == node][0] for node in range(6)]
    np.testing.assert_allclose(record.word_log_probabilities[0], logs[:, words], atol=0.01)
    intact = probe(model, RING, walk, tokenizer=TOKENIZER).word_log_probabilities
    assert np.abs(intact - record.word_log_probabilities).max() > 0.1


def test_arms_are_scored_at_one_layer_with_paired_intervals(passes):
    arms = {"same": edit_states(1, lambda states, _: states), "α = 0.5": ablate_heads([(0, 1)])}
    results = study((tiny_model(), TOKENIZER), RING, arms=arms, layer=2, **SHORT)
    assert sorted(set(passes)) == ["clean", "same", "α = 0.5"] and len(passes) == 12
    scores = results.scores().query("subject == 'model'")
    assert set(scores["layer"].dropna()) == {2}
    differences = scores.query("minus == 'clean' and score == 'kl'").set_index("condition")
    assert differences.loc["same", ["mean", "low", "high"]].tolist() == pytest.approx(
        [0] * 3, abs=1e-4
    )
    kl = results.measures.query("layer == 2 and context == 48").pivot(
        index="placement", columns="condition", values="kl"
    )
    expected = (kl["α = 0.5"] - kl["clean"]).mean()
    assert differences.loc["α = 0.5", "mean"] == pytest.approx(expected, abs=1e-6) and expected != 0
    assert "Paired difference from clean" in results.latex(condition="same")
    left_out = results.claims.query("claim == 'denoising'").iloc[0]
    assert left_out["verdict"] == "not applicable" and "walk.conditions" in left_out["note"]


def test_a_function_is_stored_by_what_its_file_defines(tmp_path, passes, monkeypatch):
    model = save_tiny_model(tmp_path / "model", NOUNS[:8])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def passes_for(text):
        (tmp_path / "my_edits.py").write_text(text)
        sys.modules.pop("my_edits", None)
        function = importlib.import_module("my_edits").scale
        arms = {"scaled": edit_states(1, function), "heads": ablate_heads([(0, 0)], to_mean=True)}
        passes.clear()
        study(model, "ring-6", arms=arms, outdir=tmp_path / "out", **SHORT | {"placements": 1})
        return passes

    text = "FACTOR = 2\ndef scale(states, walk):\n    return FACTOR * states\n"
    assert sorted(passes_for(text)) == ["clean", "heads", "scaled"]
    assert passes_for(f"UNUSED = 1\n{text}") == []
    assert passes_for(text.replace("= 2", "= 3")) == ["scaled"]


def test_a_function_typed_into_a_notebook_is_never_stored(tmp_path, passes, caplog):
    model, notebook = save_tiny_model(tmp_path / "model", NOUNS[:8]), {"__name__": "__main__"}
    exec("def typed(states, walk): return 2 * states", notebook)
    settings = SHORT | {"placements": 1, "outdir": tmp_path / "out"}
    for _ in range(2):
        results = study(model, "ring-6", arms={"a": edit_states(1, notebook["typed"])}, **settings)
    assert sorted(passes) == ["a", "a", "clean"] and results.record(None, "a").words
    assert len(list(tmp_path.glob("out/cache/store/*/*/record.npz"))) == 1
    assert "arm `a` are not kept in `outdir`, as the function is in no file" in caplog.text


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda states, _: states[1:], r"returned the shape \(47, \d+\)"),
        (lambda states, _: states / 0, "NaN or infinity, first at position 0"),
        (lambda states, _: None, "returned NoneType"),
    ],
)
def test_a_function_that_returns_no_states_is_named(function, message):
    with pytest.raises(InputError, match=f"`<lambda>`.*{message.removeprefix('returned ')}"):
        study((tiny_model(), TOKENIZER), RING, arms={"a": edit_states(1, function)}, **SHORT)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"arms": {"a": ablate_heads([(9, 0)])}}, r"no head \(9, 0\)"),
        ({"arms": {"a": edit_states(9, push_late_states)}}, "layer from 0 to 2"),
        ({"arms": {"a": push_late_states}}, "is no intervention"),
        ({"arms": {"clean": ablate_heads([(0, 0)])}}, "own conditions"),
        ({"arms": {"../a": ablate_heads([(0, 0)])}}, "cannot name a condition"),
        ({"layer": 3}, "layer: give a whole number from 0 to 2"),
        ({"conditions": ["noisy"]}, "must list `clean`"),
    ],
)
def test_bad_arms_are_refused_before_the_model_reads_anything(arguments, message, passes):
    with pytest.raises(InputError, match=message):
        study((tiny_model(), TOKENIZER), RING, **SHORT | arguments)
    assert not passes

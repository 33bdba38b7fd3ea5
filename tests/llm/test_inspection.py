"""Blocks, heads and sinks against whole attention maps and the model's own residual stream."""

from contextlib import ExitStack

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from tiny_models import FAMILIES, tiny_model, tiny_tokenizer

from attention_spectra import load_graph, probe, random_walk, simulate, spectrum
from attention_spectra.core.errors import LacksMeasure
from attention_spectra.llm.engine import attention, kernels
from attention_spectra.llm.engine.anatomy import attention_of, blocks_of, projection_of
from attention_spectra.llm.measures.assumptions import niceness, reflection
from attention_spectra.llm.measures.theory import Theory, rewired
from attention_spectra.metrics.energy import mode_power

TOKENIZER = tiny_tokenizer(WORDS)
WINDOW = slice(50, 120)
MODES = spectrum(KITE)


def by_word(states, walk):
    return np.stack([states[walk == word].mean(0) for word in range(5)])


def log_odds(means):
    power = mode_power(means, MODES)
    return np.log(power[MODES.low].sum() / power[MODES.high].sum())


@torch.no_grad()
def eager_parts(model, walk):
    """By block: its input, what its feed-forward part adds, its output, heads and whole maps."""
    seen = {}

    def keep(name):
        def hook(_, inputs, output):
            for role, found in (("in", inputs[0] if inputs else None), ("out", output)):
                if found is not None:
                    found = found if torch.is_tensor(found) else found[0]
                    seen.setdefault((name, role), []).append(found[0, 1:].numpy())

        return hook

    with ExitStack() as hooks:
        for block in blocks_of(model):
            last = getattr(block, "post_feedforward_layernorm", block.mlp)
            for name, part in (("block", block), ("mlp", last), ("heads", projection_of(block))):
                hooks.enter_context(part.register_forward_hook(keep(name)))
        ids = torch.tensor([[1, *(walk + 3)]])
        maps = torch.cat(model(ids, output_attentions=True, use_cache=False).attentions)
    return {name: np.array(found) for name, found in seen.items()}, maps[:, :, 1:, 1:].numpy()


@pytest.mark.parametrize("family", [*FAMILIES, "olmo2", "granite", "cohere"])
def test_attentions_part_is_the_blocks_change_less_the_feed_forward_part(family):
    scaled = {"residual_multiplier": 0.3} if family == "granite" else {}
    model, (walk,) = tiny_model(family, **scaled), any_walks(1, 120)
    for name, weight in model.named_parameters():
        if "norm" in name or name.endswith("bias"):
            weight.data += torch.linspace(-0.5, 0.5, len(weight))
    record = probe(model, KITE, walk, tokenizer=TOKENIZER, windows=[(0, 9), (50, 120)])
    parts, _ = eager_parts(model, walk)
    before, after = parts["block", "in"], parts["block", "out"]
    between = after - parts["mlp", "out"] * scaled.get("residual_multiplier", 1)
    for block in range(2):
        means = [by_word(x[block, WINDOW], walk[WINDOW]) for x in (before, between, after)]
        expected = [mode_power(z, MODES) for z in means]
        np.testing.assert_allclose(record.block_power[block, :3], expected, rtol=2e-3, atol=1e-6)
        gain = log_odds(means[1]) - log_odds(means[0])
        assert record.head_gain[block].sum() == pytest.approx(gain, abs=2e-3)


def test_a_hybrids_budget_is_that_of_its_attending_blocks():
    model, (walk,) = tiny_model("qwen3_5_text"), any_walks(1, 120)
    record = probe(model, KITE, walk, tokenizer=TOKENIZER, windows=[(50, 120)])
    assert record.budgeted.tolist() == [1, 3]
    between = []
    for block in model.model.layers:
        norm = block.post_attention_layernorm
        norm.register_forward_pre_hook(lambda _, given: between.append(given[0][0, 1:].detach()))
    model(torch.tensor(record.token_ids))
    for block in (1, 3):
        expected = mode_power(by_word(between[block].numpy()[WINDOW], walk[WINDOW]), MODES)
        np.testing.assert_allclose(record.block_power[block, 1], expected, rtol=2e-3, atol=1e-6)
    whole = [mode_power(z, MODES) for z in record.word_means[1:, -1]]
    np.testing.assert_allclose(record.block_power[:, 2], whole, rtol=2e-3, atol=1e-6)


def test_a_block_that_scales_attention_in_a_way_of_its_own_has_no_budget():
    model = tiny_model(
        "minicpm3", num_key_value_heads=4, q_lora_rank=8, kv_lora_rank=8, scale_depth=3.0
    )
    record = probe(model, KITE, any_walks(1, 120), tokenizer=TOKENIZER)
    assert record.attention_share is not None
    with pytest.raises(LacksMeasure, match="do not simply add"):
        record.measured("head_gain")


def test_a_head_that_writes_nothing_gains_nothing():
    model = tiny_model()
    projection_of(blocks_of(model)[1]).weight.data[:, 8:16] = 0
    gains = probe(model, KITE, any_walks(1, 120), tokenizer=TOKENIZER).head_gain
    assert gains[1, 1] == pytest.approx(0, abs=1e-6) and np.abs(gains[1, [0, 2, 3]]).min() > 1e-4


@pytest.mark.parametrize("few_words", [0, 32])
@pytest.mark.parametrize("family", ["llama", "mistral"])
def test_predictions_and_fits_match_a_loop_over_heads(monkeypatch, family, few_words):
    monkeypatch.setattr(kernels, "FEW_WORDS", few_words)
    model, (walk,) = tiny_model(family), any_walks(1, 120)
    record = probe(model, KITE, walk, tokenizer=TOKENIZER, windows=[(50, 120)])
    parts, maps = eager_parts(model, walk)
    indicators, pi = np.eye(5)[walk], MODES.pi
    adjacent = (KITE.adjacency > 0) & ~np.eye(5, dtype=bool)
    law = KITE.adjacency * adjacent * pi
    law /= law.sum(1, keepdims=True)
    for index, block in enumerate(blocks_of(model)):
        own = attention_of(block)
        with torch.no_grad():
            normed = block.input_layernorm(torch.tensor(parts["block", "in"][index]))
            values = by_word(own.v_proj(normed).numpy(), walk).reshape(5, -1, 8)
        measured = paper = 0
        for head, weight in enumerate(own.o_proj.weight.data.T.reshape(4, 8, 32).numpy()):
            written = values[:, head * values.shape[1] // 4] @ weight
            masses, here = maps[index, head, WINDOW] @ indicators, walk[WINDOW]
            same, near = ((masses * x[here]).sum(1).mean() for x in (np.eye(5), adjacent))
            even = pi[here].mean(), (adjacent @ pi)[here].mean()
            rest = (masses.sum(1).mean() - same - near) / (1 - sum(even))
            mixture = (same - rest * even[0]) * np.eye(5) + (near - rest * even[1]) * law
            found = by_word(masses, here)
            measured, paper = measured + found @ written, paper + mixture @ written
            basis = np.column_stack([np.eye(5).ravel(), law.ravel(), np.tile(pi, 5)])
            (misfit,) = np.linalg.lstsq(basis, found.ravel())[1]
            fit = 1 - misfit / (25 * found.var())
            assert record.map_fit[index, head] == pytest.approx(fit, abs=2e-3)
        real = by_word(parts["heads", "out"][index, WINDOW], walk[WINDOW])
        fits = [
            1 - mode_power(real - z, MODES).sum() / mode_power(real, MODES).sum()
            for z in (measured, paper)
        ]
        np.testing.assert_allclose(record.theory_fit[index, :2], fits, atol=2e-3)


def test_the_synthetic_model_is_predicted_exactly_and_only_on_its_own_graph():
    graph, rho = load_graph("grid-4x4"), (0.3, 0.5, 0.2, 0.0)
    record = simulate(graph, random_walk(graph, 200, 0), weights=rho, windows=[(0, 200)])
    theory = Theory.of(graph, np.ones(16))
    maps = rho[0] * torch.eye(16) + rho[1] * theory.neighbours + rho[2] * theory.pi
    assert [float(x) for x in theory.mixture(maps[None])] == pytest.approx(rho[:2], abs=1e-6)
    before, after = torch.tensor(record.latents[2:4]).float()
    predicted = theory.to_modes @ theory.predicted_outputs(maps[None], before[None])[:, 0]
    real = theory.to_modes @ after
    measured, paper, lonely, other = 1 - (predicted - real).square().sum((1, 2)) / real.norm() ** 2
    assert min(measured, paper) > 1 - 1e-6 and max(lonely, other) < 0.8
    assert theory.map_fit(maps[None]) > 0.9999 > 0.3 > theory.map_fit(maps.roll(2, 1)[None])


def test_a_rewired_graph_has_the_same_degrees_and_other_edges():
    edges = load_graph("grid-4x4").adjacency
    assert (rewired(edges).sum(1) == edges.sum(1)).all() and (rewired(edges) * edges).sum() < 24


def test_niceness_is_one_for_even_attention_and_grows_for_a_fixed_early_token():
    rows, ordinary = torch.tensor([100, 1000]), torch.arange(1001) > 0
    even = (torch.arange(1001) <= rows[:, None]) / (rows[:, None] + 1.0)
    stuck = 0.5 * even + 0.5 * (torch.arange(1001) == 2)
    found = niceness(torch.stack([even, stuck]), ordinary, rows)
    np.testing.assert_allclose(found, [[1, 1], [25.6, 250.6]], rtol=0.01)


def test_reflection_is_zero_for_the_papers_types_and_not_for_the_previous_word():
    theory, nodes = Theory.of(load_graph("grid-4x4"), np.ones(16)), torch.tensor([5, 6])
    ideal = 0.2 * torch.eye(16)[nodes] + 0.3 * theory.neighbours[nodes] + 0.1 * theory.pi
    found = reflection(torch.stack([ideal, torch.eye(16)[nodes - 1]]), theory.papers_rows(nodes))
    assert found[0].max() < 1e-5 and found[1].min() > 0.7


def with_a_sink_on(token):
    """Every query and that token's key point far along one axis. Its state is huge."""
    model = tiny_model("gpt2", scale_attn_by_inverse_layer_idx=False)
    model.transformer.wpe.weight.data[token, 0] = 500
    for block in model.transformer.h:
        block.attn.c_attn.weight.data[:, 0:64:8] = 0
        block.attn.c_attn.bias.data[0:32:8] = 3
        block.attn.c_attn.weight.data[0, 32:64:8] = 1.2
    return model


@pytest.mark.parametrize(("fused", "few_words"), [(False, 32), (True, 32), (True, 0)])
@pytest.mark.parametrize("token", [1, 4])
def test_a_sink_on_a_word_is_type_t_and_in_no_mean(monkeypatch, token, fused, few_words):
    monkeypatch.setattr(kernels, "FEW_WORDS", few_words)
    monkeypatch.setattr(attention, "can_fuse", lambda *_: fused)
    model, (walk,) = with_a_sink_on(token), any_walks(1, 120)
    record = probe(model, KITE, walk, tokenizer=TOKENIZER, windows=[(0, 120)])
    parts, maps = eager_parts(model, walk)
    assert record.skipped.tolist() == [token - 1]
    kept = np.arange(120) != token - 1
    means = by_word(parts["block", "out"][-1, kept], walk[kept])
    np.testing.assert_allclose(record.word_means[-1, 0], means, atol=1e-3)
    same = (walk[:, None] == walk) & kept & kept[:, None]
    expected = (maps * same).sum(-1).mean(-1), 1 - maps[..., kept].sum(-1).mean(-1)
    np.testing.assert_allclose(
        record.attention_share[..., [0, 2]], np.stack(expected, -1), atol=1e-5
    )
    assert record.attention_share[..., 2].mean() > 0.3
    assert (record.attention_null >= 0).all() and record.attention_null.sum(-1).max() <= 1 + 1e-5

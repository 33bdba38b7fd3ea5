"""Families beyond the main ones match their own forward pass, or are refused by name."""

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks, assert_matches_eager, assert_matches_stock
from tiny_models import EXPERTS, tiny_model, tiny_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM
from transformers.models.qwen2 import modeling_qwen2

from attention_spectra.core.errors import InputError, LacksMeasure
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.engine.attention import limitations
from attention_spectra.llm.heads import ablated, head_scores
from attention_spectra.llm.probe import probe
from attention_spectra.llm.trials import TrialRunner

TOKENIZER = tiny_tokenizer(WORDS)
MEASURED = {
    "cohere": {},
    "deepseek_v3": {"num_key_value_heads": 4, "q_lora_rank": 8, "kv_lora_rank": 8},
    "falcon": {},
    "gemma3_text": {"head_dim": 8, "sliding_window": 5},
    "gpt_bigcode": {},
    "gptj": {"rotary_dim": 4},
    "granite": {"logits_scaling": 3.0},
    "llama4_text": {"attention_chunk_size": 8, "head_dim": 8, "intermediate_size_mlp": 8} | EXPERTS,
    "mixtral": EXPERTS,
    "olmo2": {},
    "opt": {"ffn_dim": 32, "word_embed_proj_dim": 16},
    "phi": {},
    "phi3": {},
    "qwen2": {},
    "starcoder2": {},
}


@pytest.mark.parametrize("family", MEASURED)
def test_other_families_match_eager(family):
    model = tiny_model(family, **MEASURED[family])
    record = probe(model, KITE, any_walks(2, 30), tokenizer=TOKENIZER)
    assert_matches_eager(record, model, TOKENIZER, KITE)
    assert record.budgeted.tolist() == [0, 1]


def test_the_text_side_of_a_multimodal_model_is_measured():
    text = tiny_model("gemma3_text", **MEASURED["gemma3_text"])
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    vision = sizes | {"num_hidden_layers": 2, "image_size": 8, "patch_size": 4}
    config = AutoConfig.for_model(
        "gemma3", text_config=text.config.to_dict(), vision_config=vision, mm_tokens_per_image=4
    )
    both = AutoModelForCausalLM.from_config(config)
    both.model.language_model.load_state_dict(text.model.state_dict())
    record = probe(both, KITE, any_walks(2, 30), tokenizer=TOKENIZER)
    assert_matches_eager(record, text, TOKENIZER, KITE)


SHARING = {
    "num_hidden_layers": 4,
    "num_kv_shared_layers": 2,
    "layer_types": ["sliding_attention", "full_attention"] * 2,
    "sliding_window": 5,
    "head_dim": 8,
    "vocab_size_per_layer_input": 32,
    "hidden_size_per_layer_input": 8,
}
# Each with its settings, and the blocks whose attention is followed or the reason why none is.
KINDS = {
    "qwen3_5_text": ({}, [1, 3]),
    "lfm2": ({"layer_types": ["conv", "full_attention"]}, [1]),
    "gpt_oss": ({"head_dim": 8, "sliding_window": 5} | EXPERTS, [0, 1]),
    "gemma3n_text": (SHARING, [0, 1, 2, 3]),
    "gemma4_text": (SHARING | {"global_head_dim": 16}, [0, 1, 2, 3]),
    "mamba": ({}, "has no softmax attention"),
    "bloom": ({}, "outside transformers' attention interface"),
    "gpt_neo": ({"attention_types": [[["global", "local"], 1]]}, "outside transformers'"),
    "diffllama": ({}, "attends more than once"),
    "doge": ({}, "works on its masks or weights itself"),
}


@pytest.mark.parametrize("family", KINDS)
def test_each_kind_matches_its_own_forward_pass(family):
    settings, followed = KINDS[family]
    model = tiny_model(family, **settings)
    blocks = model.config.num_hidden_layers
    record = probe(model, KITE, any_walks(2, 30), tokenizer=TOKENIZER, sample_layers=range(blocks))
    assert_matches_stock(record, model)
    if isinstance(followed, str):
        with pytest.raises(LacksMeasure, match=followed):
            record.measured("attention_share")
    else:
        assert np.flatnonzero(~np.isnan(record.attention_share[:, 0, 0])).tolist() == followed
        assert bool(record.require("attention")) == (len(followed) < blocks)


def test_a_model_is_checked_once_for_all_its_trials():
    model, passes = tiny_model("qwen3_5_text"), []
    model.model.layers[0].register_forward_hook(lambda *_: passes.append(None))
    runner = TrialRunner(model, TOKENIZER)
    trial = Trial("", 0, KITE.words, any_walks(1, 30), np.array([[0, 30]]), NO_SAMPLE)
    first = runner.run(KITE, trial)
    assert len(passes) > 2 and "some_attention" in first.source
    passes.clear()
    limitations(model)["no_budget"] = "a note from another trial's pass"
    second = runner.run(KITE, trial)
    assert len(passes) == 2  # the search for sinks, and the walk
    assert second.source == first.source
    np.testing.assert_array_equal(second.word_means, first.word_means)


def test_a_hybrids_heads_are_scored_and_silenced_in_the_blocks_that_have_them():
    model, edited = tiny_model("qwen3_5_text"), tiny_model("qwen3_5_text")
    scores = head_scores(model, TOKENIZER, 0)["induction"]
    assert np.isnan(scores).all(axis=1).tolist() == [True, False, True, False]
    edited.model.layers[1].self_attn.o_proj.weight.data[:, 8:16] = 0
    with ablated(model, [(1, 1)]):
        record = probe(model, KITE, any_walks(1, 30), tokenizer=TOKENIZER, attention=False)
    assert_matches_stock(record, edited)
    with pytest.raises(InputError, match="blocks that attend are 1, 3"), ablated(model, [(0, 1)]):
        pass
    with pytest.raises(InputError, match="no softmax attention"):
        head_scores(tiny_model("mamba"), TOKENIZER, 0)


def test_a_looped_block_gives_its_last_output():
    parts = dict.fromkeys(("n_input_layers", "n_recurrent_layers", "n_output_layers"), 1)
    model = tiny_model("dory", num_hidden_layers=3, n_recurrent_loops=3, head_dim=8, **parts)
    record = probe(model, KITE, any_walks(1, 30), tokenizer=TOKENIZER, sample_layers=[2])
    outputs = []
    model.model.layers[1].register_forward_hook(lambda *given: outputs.append(given[2].detach()))
    model(torch.tensor(record.token_ids))
    assert len(outputs) == 3 and "more than once" in record.source["no_attention"]
    expected = outputs[-1][0, 1 + record.sample_positions]
    np.testing.assert_allclose(record.sample_states[0], expected, atol=1e-4)


def test_attention_that_changes_its_kind_on_a_long_text_is_given_up(monkeypatch):
    stock = modeling_qwen2.Qwen2Attention.forward

    def with_a_term(self, hidden_states, **options):
        term = {"bias": torch.zeros(1)} if hidden_states.shape[1] > 20 else {}
        return stock(self, hidden_states, **options, **term)

    monkeypatch.setattr(modeling_qwen2.Qwen2Attention, "forward", with_a_term)
    record = probe(model := tiny_model("qwen2"), KITE, any_walks(1, 40), tokenizer=TOKENIZER)
    assert "further terms (bias)" in record.source["no_attention"]
    assert_matches_stock(record, model)


@pytest.mark.parametrize(
    ("family", "settings", "reason"),
    [("bert", {}, "not a causal"), ("xlm", {"causal": True, "pad_index": 0}, "not in one stack")],
)
def test_what_cannot_be_measured_is_refused_by_name(family, settings, reason):
    with pytest.raises(InputError, match=f"architecture {family}.*{reason}"):
        probe(tiny_model(family, **settings), KITE, [0, 1, 2], tokenizer=TOKENIZER)


@pytest.mark.parametrize("seed", range(5))
def test_large_scores_in_bfloat16_do_not_condemn_a_sound_model(seed):
    model, generator = tiny_model("qwen2", seed=seed), torch.Generator().manual_seed(seed)
    for name, bias in model.named_parameters():
        if name.endswith(("q_proj.bias", "k_proj.bias")):
            bias.data = 30 * torch.randn(len(bias), generator=generator)
    record = probe(model.bfloat16(), KITE, any_walks(1, 30), tokenizer=TOKENIZER)
    assert record.source == {"device": record.source["device"], "dtype": "bfloat16"}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_unknown_twist_in_the_attention_is_caught(monkeypatch, dtype):
    stock = modeling_qwen2.eager_attention_forward

    def twisted(module, query, *args, **kwargs):
        return stock(module, torch.tanh(query), *args, **kwargs)

    monkeypatch.setattr(modeling_qwen2, "eager_attention_forward", twisted)
    record = probe(tiny_model("qwen2").to(dtype), KITE, [0, 1, 2, 3], tokenizer=TOKENIZER)
    assert record.attention_share is None
    assert "differs from plain softmax" in record.source["no_attention"]


def test_uniform_attention_is_its_own_null():
    model = tiny_model()
    for block in model.model.layers:
        block.self_attn.q_proj.weight.data.zero_()
    record = probe(model, KITE, any_walks(1, 50), tokenizer=TOKENIZER)
    np.testing.assert_allclose(record.attention_null, record.attention_share, atol=1e-6)
    np.testing.assert_allclose(record.attention_share[..., 2], np.mean(1 / np.arange(2, 52)), 1e-5)

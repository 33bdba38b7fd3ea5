"""Weights for which a checkpoint's config.json has no place."""

import json

import pytest
import torch
from eager_oracle import WORDS
from safetensors.torch import load_file, save_file
from tiny_models import save_tiny_model, tiny_model

from attention_spectra import InputError
from attention_spectra.llm.models.loading import load_model
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.models.weight_checks import check_none_dropped

NEO = {"attention_types": [[["global", "local"], 1]]}


def load(folder, extra_keys=(), without_prefix="", **config_changes):
    weights = load_file(folder / "model.safetensors") | {key: torch.ones(1) for key in extra_keys}
    weights = {key.removeprefix(without_prefix): weight for key, weight in weights.items()}
    save_file(weights, folder / "edited")
    (folder / "edited").replace(folder / "model.safetensors")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | config_changes))
    return load_model(resolve_model(str(folder)), "cpu")


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"mlp_bias": False}, "mlp.down_proj.bias"),
        ({"attention_bias": False}, "self_attn.k_proj.bias"),
        ({"num_hidden_layers": 1}, "model.layers.1."),
        ({"extra_keys": ["model.layers.0.self_attn.q_norm.weight"]}, "q_norm"),
        ({"extra_keys": ["model.norm.bias"]}, "model.norm.bias"),
        ({"extra_keys": ["model.embed_positions.weight"]}, "embed_positions"),
        ({"extra_keys": ["lm_head.bias"]}, "lm_head.bias"),
    ],
)
def test_weights_of_the_language_model_are_not_dropped(tmp_path, changes, named):
    save_tiny_model(tmp_path, WORDS, mlp_bias=True, attention_bias=True)
    with pytest.raises(InputError, match=f"config.json has no place .*{named}"):
        load(tmp_path, **changes)


def test_nor_are_those_of_a_checkpoint_saved_without_its_head(tmp_path):
    save_tiny_model(tmp_path, WORDS, family="gpt2")
    with pytest.raises(InputError, match=r"h\.1\."):
        load(tmp_path, without_prefix="transformer.", n_layer=1)


@pytest.mark.parametrize(
    ("family", "settings", "keys"),
    [
        ("gpt2", {}, ["transformer.h.0.attn.bias", "transformer.h.0.attn.masked_bias"]),
        ("gpt_neo", NEO, [f"transformer.h.0.attn.attention.{x}bias" for x in ("", "masked_")]),
        (
            "gpt_neox",
            {},
            [f"gpt_neox.layers.0.attention.{x}" for x in ("bias", "rotary_emb.inv_freq")],
        ),
        ("llama", {}, ["v_head.summary.weight", "score.weight"]),
        ("llama", {"num_nextn_predict_layers": 1}, ["model.layers.2.eh_proj.weight"]),
    ],
)
def test_constants_and_further_heads_are_dropped(tmp_path, caplog, family, settings, keys):
    save_tiny_model(tmp_path, WORDS, family=family, **settings)
    ids = torch.tensor([[1, 3, 4]])
    expected = load(tmp_path)(ids).logits
    assert torch.equal(load(tmp_path, keys)(ids).logits, expected)
    assert "no place" not in caplog.text


def test_a_quantisers_unused_tensors_get_a_notice(caplog):
    model = tiny_model(quantization_config={"quant_method": "fp8"})
    check_none_dropped("tiny", model, ["model.layers.0.mlp.up_proj.input_scale"], multimodal=False)
    assert "measured without them" in caplog.text and "input_scale" in caplog.text

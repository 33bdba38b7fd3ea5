"""Models as people save, wrap and change them, each against its own forward pass."""

import json
import shutil

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks, assert_matches_stock
from peft import LoraConfig, PromptTuningConfig, get_peft_model
from safetensors.torch import load_file, save_file
from tiny_models import save_tiny_model, tiny_model, tiny_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForImageTextToText

from attention_spectra import InputError, probe
from attention_spectra.llm.models import building
from attention_spectra.llm.models.source import resolve_model

TOKENIZER = tiny_tokenizer(WORDS)
WALKS = any_walks(2, 30)


def probed(model, **options):
    loaded = {"tokenizer": TOKENIZER} if isinstance(model, torch.nn.Module) else {}
    return probe(model, KITE, WALKS, **loaded | options)


def lora(model, **settings):
    torch.manual_seed(0)
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False, **settings)
    return get_peft_model(model, config).eval()


@pytest.fixture
def base(tmp_path):
    return save_tiny_model(tmp_path / "base", WORDS)


@pytest.fixture
def tuned(base):
    """Its adapter lies beside `base`, without a tokenizer."""
    model = lora(AutoModelForCausalLM.from_pretrained(base, attn_implementation="eager"))
    model.save_pretrained(base.with_name("adapter"))
    return model


@pytest.mark.parametrize("given", ["wrapper", "folder", "beside the weights"])
def test_an_adapter_is_applied(base, tuned, given):
    plain, folder = probed(base), base.with_name("adapter")
    if given == "beside the weights":
        shutil.copytree(base, folder, dirs_exist_ok=True)
        shutil.rmtree(base)
    record = probed(tuned if given == "wrapper" else folder)
    assert_matches_stock(record, tuned)
    assert np.abs(record.neighbour_probability - plain.neighbour_probability).max() > 0.05
    merged = probed(tuned.merge_and_unload())
    np.testing.assert_allclose(record.theory_fit, merged.theory_fit, atol=1e-3)


@pytest.mark.parametrize("trained", [None, ["embed_tokens", "lm_head"]])
def test_an_adapter_that_was_trained_with_added_tokens(tmp_path, trained):
    base = save_tiny_model(tmp_path / "base", WORDS[:3])
    model = AutoModelForCausalLM.from_pretrained(base, attn_implementation="eager")
    with pytest.raises(InputError, match="resize_token_embeddings"):
        probed(model)
    model.resize_token_embeddings(8, mean_resizing=False)
    tuned = lora(model, modules_to_save=trained)
    tuned.save_pretrained(tmp_path / "adapter")
    TOKENIZER.save_pretrained(tmp_path / "adapter")
    assert_matches_stock(probed(tmp_path / "adapter"), tuned)


def test_an_adapter_is_not_passed_over_for_want_of_peft(base, tuned, monkeypatch):
    shutil.copytree(base.with_name("adapter"), base, dirs_exist_ok=True)
    monkeypatch.setattr(building, "find_spec", lambda _: None)
    with pytest.raises(InputError, match="pip install peft"):
        resolve_model(str(base))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("moved", "the base of the adapter.*base_model_name_or_path"),
        ("narrower", "made for this base model"),
        ("shallower", "made for this base model"),
        ("no weights", "lacks adapter_model.safetensors"),
        ("cut short", "adapter_config.json of .* cannot be read"),
    ],
)
def test_an_adapter_that_cannot_be_applied(base, tuned, fault, message):
    folder = base.with_name("adapter")
    {
        "moved": lambda: shutil.rmtree(base),
        "narrower": lambda: save_tiny_model(base, WORDS, hidden_size=16),
        "shallower": lambda: save_tiny_model(base, WORDS, num_hidden_layers=1),
        "no weights": (folder / "adapter_model.safetensors").unlink,
        "cut short": lambda: (folder / "adapter_config.json").write_text("{"),
    }[fault]()
    with pytest.raises(InputError, match=message):
        probed(folder)


def test_a_saved_dora_adapter_is_refused_with_the_way_to_merge_it(base, tuned):
    file = base.with_name("adapter") / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"use_dora": True}))
    with pytest.raises(InputError, match=r"is DoRA.*merge_and_unload"):
        resolve_model(str(file.parent))


def test_virtual_tokens_are_not_dropped_in_silence():
    config = PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    with pytest.raises(InputError, match="num_virtual_tokens"):
        probed(get_peft_model(tiny_model(), config))


def test_fp8_weights_are_unpacked(base):
    model, weights = tiny_model(vocabulary=8), load_file(base / "model.safetensors")
    for name, weight in model.named_parameters():
        if name.endswith("proj.weight"):
            weights[name] = (weight.data * 4).to(torch.float8_e4m3fn)
            weights[f"{name}_scale_inv"] = torch.full([size // 16 for size in weight.shape], 0.25)
            weight.data = weights[name].float() / 4
    save_file(weights, base / "packed")
    (base / "packed").replace(base / "model.safetensors")
    config = json.loads((base / "config.json").read_text())
    config["quantization_config"] = {"quant_method": "fp8", "weight_block_size": [16, 16]}
    (base / "config.json").write_text(json.dumps(config))
    assert_matches_stock(probed(base), model)


EYES = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1}
MULTIMODAL = {
    "mistral3": ("mistral", {}, EYES | {"model_type": "pixtral", "head_dim": 8}),
    "qwen2_5_vl": (
        "qwen2",
        {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 1, 1]}},
        {
            "hidden_size": 8,
            "intermediate_size": 8,
            "num_heads": 1,
            "depth": 1,
            "out_hidden_size": 32,
        },
    ),
}


@pytest.mark.parametrize("family", MULTIMODAL)
def test_the_text_model_of_a_multimodal_checkpoint(tmp_path, family):
    text, changes, vision = MULTIMODAL[family]
    settings = tiny_model(text).config.to_dict() | changes
    if family != "mistral3":
        del settings["model_type"]
    config = AutoConfig.for_model(family, text_config=settings, vision_config=vision)
    model = AutoModelForImageTextToText.from_config(config, attn_implementation="eager").eval()
    model.save_pretrained(tmp_path)
    TOKENIZER.save_pretrained(tmp_path / "words")
    record = probed(tmp_path, tokenizer=tmp_path / "words")
    assert record.attention_share.shape == (2, 4, 3)
    assert_matches_stock(record, model)


def test_gemma_3n_needs_no_package_for_its_eyes(tmp_path):
    sizes = {"vocab_size_per_layer_input": 32, "hidden_size_per_layer_input": 8, "head_dim": 8}
    text = tiny_model("gemma3n_text", num_kv_shared_layers=0, **sizes)
    config = {"model_type": "gemma3n", "text_config": text.config.to_dict()}
    (tmp_path / "config.json").write_text(json.dumps(config))
    weights = {f"model.language_model.{k}": x for k, x in text.model.state_dict().items()}
    save_file(weights | {"model.vision_tower.stem": torch.ones(1)}, tmp_path / "model.safetensors")
    TOKENIZER.save_pretrained(tmp_path)
    assert_matches_stock(probed(tmp_path), text)


class Trainer(torch.nn.Module):
    def __init__(self, *models):
        super().__init__()
        self.models = torch.nn.ModuleList(models)


@pytest.mark.parametrize("wrap", [torch.compile, torch.nn.DataParallel, Trainer])
def test_a_wrapper_is_looked_into(wrap, caplog):
    assert_matches_stock(probed(wrap(tiny_model()), device="auto"), tiny_model())
    assert ("without that wrapper's forward" in caplog.text) == (wrap is Trainer)


def test_what_holds_no_single_model_with_weights_is_refused():
    with pytest.raises(InputError, match="holds 2 language models"):
        probed(Trainer(tiny_model(), tiny_model()))
    with pytest.raises(InputError, match="on the meta device"):
        probed(tiny_model().to("meta"))


@pytest.mark.parametrize("how", ["from the list", "in the config"])
def test_a_model_with_blocks_removed(how):
    model = tiny_model(num_hidden_layers=4)
    if how == "from the list":
        del model.model.layers[1]
    else:
        model.config.num_hidden_layers = 3
    record = probed(model, sample_layers=range(4))
    assert len(record.attention_share) == 3
    assert_matches_stock(record, model)


@pytest.mark.parametrize("kind", ["linear", "dynamic", "yarn"])
def test_a_stretched_context_is_used_and_no_more(kind):
    rope = {"rope_type": kind, "factor": 2.0, "rope_theta": 1e4}
    stretched = [tiny_model(context=40, rope_parameters=dict(rope)) for _ in range(2)]
    record = probe(stretched[0], KITE, any_walks(1, 79), tokenizer=TOKENIZER)
    assert_matches_stock(record, stretched[1])
    with pytest.raises(InputError, match="at most 79"):
        probe(stretched[0], KITE, any_walks(1, 80), tokenizer=TOKENIZER)

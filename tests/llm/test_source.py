import errno
import json
import os
import shutil
import tomllib
from dataclasses import asdict
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import torch
from eager_oracle import WORDS
from huggingface_hub import constants, errors
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from study import CHECKOUT
from tiny_models import byte_level_tokenizer, save_tiny_model, tiny_model, tiny_tokenizer
from transformers import AutoConfig, AutoTokenizer

from attention_spectra.core.errors import InputError
from attention_spectra.core.prompt import Prompt
from attention_spectra.llm.models import building, hub
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import (
    ModelSource,
    download_weights,
    read_tokenizer,
    resolve_model,
)
from attention_spectra.llm.stored import Speller
from attention_spectra.llm.text.tokens import token_ids

COMMIT = "c" * 40


@pytest.fixture
def folder(tmp_path):
    return save_tiny_model(tmp_path / "model", WORDS, context=64)


@pytest.fixture
def fake_hub(tmp_path, monkeypatch):
    """Serves a sharded model into an empty cache, or raises its `error`."""
    served, repo = tmp_path / "served", tmp_path / "cache" / "models--lab--tiny"
    tiny_model().save_pretrained(served, max_shard_size="40KB")
    tiny_tokenizer(WORDS).save_pretrained(served)
    for unwanted in ("model.onnx", "pytorch_model.bin"):
        (served / unwanted).touch()
    state = SimpleNamespace(error=None, folder=served, calls=0, local=repo / "snapshots" / COMMIT)

    def answer():
        state.calls += 1
        if state.error:
            raise state.error

    def model_info(*_, **__):
        answer()
        names = [SimpleNamespace(rfilename=file.name) for file in served.iterdir()]
        return SimpleNamespace(siblings=names)

    def download(_, name, revision):
        answer()
        for part in (state.local, repo / "refs"):
            part.mkdir(parents=True, exist_ok=True)
        (repo / "refs" / (revision or "main")).write_text(COMMIT)
        return shutil.copy(served / name, state.local)

    def metadata(url, **_):
        answer()
        return SimpleNamespace(size=(served / url.rpartition("/")[2]).stat().st_size)

    monkeypatch.setattr(hub, "get_hf_file_metadata", metadata)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(repo.parent))
    monkeypatch.setattr(hub, "model_info", model_info)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    return state


def hub_error(kind, status):
    response = SimpleNamespace(status_code=status, headers={}, request=None)
    return kind("line one\nline two", response=response)


def wrapped(cause):
    """As hf_hub_download reports most of what goes wrong."""
    error = errors.LocalEntryNotFoundError("Please check your connection")
    error.__cause__ = cause
    return error


def refusal(name, tokenizer=None):
    with pytest.raises(InputError) as caught:
        load_model(resolve_model(str(name), tokenizer), "cpu")
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_folder_is_described_and_survives_json(folder):
    source = resolve_model(str(folder))
    count = sum(parameter.numel() for parameter in tiny_model(vocabulary=8).parameters())
    assert source == ModelSource(str(folder), None, str(folder), None, 63, 2, 4, 32, count)
    assert ModelSource(**json.loads(json.dumps(asdict(source)))) == source


def test_another_tokenizer_without_bos_leaves_the_whole_context(folder, tmp_path):
    tiny_tokenizer(WORDS[::-1], "absent").save_pretrained(tmp_path / "other")
    source = resolve_model(str(folder), str(tmp_path / "other"))
    assert source.context == 64
    assert token_ids(load_tokenizer(source), WORDS) == [7, 6, 5, 4, 3]


def test_a_bfloat16_checkpoint_runs_in_float32_on_a_cpu(folder):
    tiny_model(vocabulary=8).to(torch.bfloat16).save_pretrained(folder)
    source = resolve_model(str(folder))
    assert load_model(source, "cpu").dtype == torch.float32
    assert load_model(source, "cpu", "bfloat16").dtype == torch.bfloat16


def test_only_what_is_needed_is_fetched_and_then_no_network(fake_hub):
    source = resolve_model("lab/tiny@step-10")
    assert (source.name, source.commit, source.tokenizer_commit) == ("lab/tiny", COMMIT, COMMIT)
    small = {"config.json", "tokenizer.json", "tokenizer_config.json"}
    assert {file.name for file in fake_hub.local.iterdir()} == small

    download_weights(source)
    weights = {file.name for file in fake_hub.folder.glob("*.safetensors*")}
    assert len(weights) > 2
    assert {file.name for file in fake_hub.local.iterdir()} == small | weights

    fake_hub.error, fake_hub.calls = ConnectionError("no route"), 0
    assert token_ids(load_tokenizer(source), WORDS) == [3, 4, 5, 6, 7]
    assert torch.equal(load_model(source, "cpu").lm_head.weight, tiny_model().lm_head.weight)
    assert fake_hub.calls == 0
    assert resolve_model("lab/tiny@step-10") == source


def test_a_purge_that_spared_the_vocabulary_is_made_good(fake_hub):
    source = resolve_model("lab/tiny")
    (fake_hub.local / "tokenizer_config.json").unlink()
    assert load_tokenizer(source).bos_token == "<s>"


def test_a_source_resolved_elsewhere_loads_into_an_empty_cache(fake_hub):
    source = resolve_model("lab/tiny")
    shutil.rmtree(fake_hub.local)
    assert token_ids(load_tokenizer(source), WORDS) == [3, 4, 5, 6, 7]
    assert load_model(source, "cpu").config.model_type == "llama"


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (hub_error(errors.GatedRepoError, 401), "is gated: accept its licence at"),
        (hub_error(errors.RepositoryNotFoundError, 404), "check the spelling"),
        (hub_error(errors.HfHubHTTPError, 403), "if it is gated or private"),
        (hub_error(errors.RevisionNotFoundError, 404), "has no revision 'v2'"),
        (ConnectionError("no route"), "with a network connection"),
        (wrapped(ConnectionError("no route")), "with a network connection"),
        (wrapped(hub_error(errors.HfHubHTTPError, 403)), "give a fine-grained token read access"),
        (wrapped(hub_error(errors.HfHubHTTPError, 429)), "rate limit"),
        (wrapped(hub_error(errors.HfHubHTTPError, 503)), "HTTP 503: try again later"),
        (OSError(28, os.strerror(28)), "set HF_HOME to a larger disk"),
        (RuntimeError(f"IO error: {os.strerror(errno.EDQUOT)}"), "set HF_HOME to a larger disk"),
        (OSError(13, os.strerror(13)), "cannot be written"),
    ],
)
def test_hub_errors_become_advice(fake_hub, error, message):
    fake_hub.error = error
    said = refusal("lab/tiny@v2")
    assert message in said
    assert ("network connection" in said) == ("network connection" in message)


def test_a_disk_that_is_too_small_is_noticed_before_any_weights_come(fake_hub, monkeypatch):
    monkeypatch.setattr(hub, "free_bytes", lambda _: 1000)
    assert "set HF_HOME to a larger disk" in refusal("lab/tiny")
    assert not list(fake_hub.local.glob("*.safetensors"))


def test_access_that_was_withdrawn_is_named_although_the_config_is_cached(fake_hub):
    resolve_model("lab/tiny")
    fake_hub.error = hub_error(errors.GatedRepoError, 403)
    assert "is gated" in refusal("lab/tiny")


def test_weights_that_cannot_be_had_are_noticed_when_resolving(fake_hub):
    resolve_model("lab/tiny")
    for file in (*fake_hub.folder.glob("*.safetensors*"), fake_hub.folder / "pytorch_model.bin"):
        file.unlink()
    with pytest.raises(InputError, match="has no safetensors or PyTorch weights"):
        resolve_model("lab/tiny")
    fake_hub.error = ConnectionError("no route")
    with pytest.raises(InputError, match="or in the local cache"):
        resolve_model("lab/tiny")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "has no config.json"),
        ("config.json", "{", "cannot be read"),
        ("config.json", '{"model_type": "unheard-of"}', "unheard-of"),
        ("model.safetensors", None, "lacks weights"),
        ("model.safetensors", "cut short", "cannot be loaded"),
        ("tokenizer.json", None, "has no tokenizer files"),
        ("tokenizer.json", "{", "cannot be read"),
    ],
)
def test_a_damaged_folder(folder, file, content, message):
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    assert message in refusal(folder)


def test_paths_that_are_no_folder(folder):
    assert "neither a folder nor a hub id" in refusal(folder / "absent")
    assert "is a file" in refusal(folder / "config.json")
    assert "empty" in refusal("")


def test_missing_weights_are_not_filled_at_random(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: x.clone() for name, x in weights.items() if name != "lm_head.weight"}
    save_file(kept, folder / "model.safetensors")
    assert "no weights for 'lm_head.weight'" in refusal(folder)


@pytest.mark.parametrize("family", ["t5", "bert", "vit"])
def test_architectures_are_refused_from_the_config_alone(tmp_path, family):
    AutoConfig.for_model(family).save_pretrained(tmp_path)
    assert f"(architecture {family}) cannot be measured" in refusal(tmp_path)


def test_a_byte_level_tokenizer_under_llamas_class_keeps_its_spaces(tmp_path):
    (saved := byte_level_tokenizer(WORDS)).save_pretrained(tmp_path)
    settings = json.loads((file := tmp_path / "tokenizer_config.json").read_text())
    # transformers puts it right by itself, unless the config also names code of its own.
    named = {"tokenizer_class": "LlamaTokenizerFast", "auto_map": {"AutoTokenizer": ["a.B", None]}}
    file.write_text(json.dumps(settings | named))
    text = " apple bird, car"
    stock = AutoTokenizer.from_pretrained(tmp_path, trust_remote_code=False)
    assert " " not in stock.decode(stock.encode(text))
    found = read_tokenizer("it", tmp_path)
    assert found.encode(text) == saved.encode(text)
    assert (found.bos_token, found.chat_template) == ("<s>", saved.chat_template)


def test_a_chat_template_is_fetched_with_its_tokenizer(fake_hub):
    (saved := byte_level_tokenizer(WORDS)).save_pretrained(fake_hub.folder)
    assert load_tokenizer(resolve_model("lab/tiny")).chat_template == saved.chat_template


@pytest.mark.parametrize(
    ("quantisation", "message"),
    [
        ({"load_in_4bit": True}, r"pip install bitsandbytes.*attention-spectra\[bitsandbytes\]"),
        ({"quant_method": "gptq", "bits": 4}, "pip install gptqmodel optimum"),
        ({"quant_method": "aqlm"}, "needs a further package.*aqlm"),
        ({"quant_method": "exl2"}, "cannot load.*the model that it was made from"),
    ],
)
def test_a_quantisers_package_is_named_before_any_weights_come(
    fake_hub, monkeypatch, quantisation, message
):
    monkeypatch.setattr(building, "find_spec", lambda _: None)
    config = json.loads((file := fake_hub.folder / "config.json").read_text())
    file.write_text(json.dumps(config | {"quantization_config": quantisation}))
    with pytest.raises(InputError, match=message):
        resolve_model("lab/tiny")
    assert not list(fake_hub.local.glob("*.safetensors"))


def test_every_extra_that_a_message_names_exists():
    extras = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    listed = extras["optional-dependencies"].items()
    assert {k: [own.partition(">")[0] for own in v] for k, v in listed} == building.EXTRAS


def test_an_adapter_on_the_hub_brings_its_base_and_then_needs_no_network(fake_hub, tmp_path):
    base = tmp_path / "cache" / "models--lab--base"
    save_tiny_model(base / "snapshots" / ("b" * 40), WORDS)
    (base / "refs").mkdir()
    (base / "refs" / "main").write_text("b" * 40)
    shutil.rmtree(fake_hub.folder)
    tuned = get_peft_model(tiny_model(vocabulary=8), LoraConfig(init_lora_weights=False))
    tuned.peft_config["default"].base_model_name_or_path = "lab/base"
    tuned.save_pretrained(fake_hub.folder, save_embedding_layers=False)
    served = hub.model_info

    def only_the_adapter(repo, **options):
        if repo == "lab/base":
            raise ConnectionError("no route")
        return served(repo, **options)

    with patch.object(hub, "model_info", only_the_adapter):
        source = resolve_model("lab/tiny")
    assert (source.commit, source.base, source.base_commit) == (COMMIT, "lab/base", "b" * 40)
    download_weights(source)
    fake_hub.error, ids = ConnectionError("no route"), torch.arange(8)[None]
    torch.testing.assert_close(load_model(source, "cpu")(ids).logits, tuned(ids).logits)
    assert token_ids(load_tokenizer(source), WORDS) == [3, 4, 5, 6, 7]


def test_a_chat_fetches_the_template_that_an_earlier_release_left_on_the_hub(fake_hub):
    byte_level_tokenizer(WORDS).save_pretrained(fake_hub.folder)
    source = asdict(resolve_model("lab/tiny")) | {"tokenizer_files": ""}
    (fake_hub.local / "chat_template.jinja").unlink()
    calls = fake_hub.calls
    assert not Speller("tiny", None, source).tokenizer.chat_template
    assert fake_hub.calls == calls
    assert Speller("tiny", None, source, prompt=Prompt(chat=True)).tokenizer.chat_template

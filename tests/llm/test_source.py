import errno
import io
import json
import os
import shutil
import tomllib
from dataclasses import asdict, replace
from types import SimpleNamespace
from unittest.mock import patch

import pytest
import sentencepiece
import torch
from eager_oracle import KITE, WORDS
from huggingface_hub import constants, errors
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file
from study import CHECKOUT
from tiny_models import (
    byte_level_tokenizer,
    open_with_two_tokens,
    save_tiny_model,
    tiny_model,
    tiny_tokenizer,
)
from transformers import AutoConfig, AutoTokenizer

from attention_spectra import probe
from attention_spectra.compat.descriptions_0_2 import with_opening_length
from attention_spectra.core.errors import InputError
from attention_spectra.llm.models import building, hub
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import (
    ModelSource,
    download_weights,
    resolve_model,
)
from attention_spectra.llm.models.tokenizer import read_tokenizer
from attention_spectra.llm.text.tokens import token_ids
from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.params.models import ModelParams

COMMIT = "c" * 40
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 1000\n"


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
    assert 0 < source.streamed_parameters < count
    assert replace(source, streamed_parameters=0) == ModelSource(
        str(folder), None, str(folder), None, 63, 2, 4, 32, count, opening_length=1
    )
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


def test_only_what_is_needed_is_downloaded_and_then_no_network(fake_hub):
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
    advice = refusal("lab/tiny@v2")
    assert message in advice
    assert ("network connection" in advice) == ("network connection" in message)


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
        ("tokenizer.json", LFS_POINTER, "tokenizer.json is a Git LFS pointer"),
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
    others = {name: x.clone() for name, x in weights.items() if name != "lm_head.weight"}
    save_file(others, folder / "model.safetensors")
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
    loaded = read_tokenizer("it", tmp_path)
    assert loaded.encode(text) == saved.encode(text)
    assert (loaded.bos_token, loaded.chat_template) == ("<s>", saved.chat_template)


def test_a_chat_template_is_downloaded_with_its_tokenizer(fake_hub):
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
    assert {
        extra: [pin.partition(">")[0] for pin in pins] for extra, pins in listed
    } == building.EXTRAS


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


def test_a_chat_downloads_the_template_that_an_earlier_release_left_on_the_hub(fake_hub):
    byte_level_tokenizer(WORDS).save_pretrained(fake_hub.folder)
    source = replace(resolve_model("lab/tiny"), tokenizer_files="")
    (fake_hub.local / "chat_template.jinja").unlink()
    params = ModelParams("lab/tiny", None, "id", "id", False, {}, False)
    model, calls = StoredModel(params, [], Workspace(fake_hub.folder)), fake_hub.calls
    assert not model.load_tokenizer(source).chat_template
    assert fake_hub.calls == calls
    assert model.load_tokenizer(source, for_chat=True).chat_template


@pytest.mark.parametrize(
    ("tokenizer", "length"),
    [
        (tiny_tokenizer(WORDS, "absent"), 0),
        (tiny_tokenizer(WORDS), 1),
        (open_with_two_tokens(tiny_tokenizer(WORDS)), 2),
    ],
)
def test_the_context_allows_for_every_opening_token(folder, tokenizer, length):
    tokenizer.save_pretrained(folder)
    source = resolve_model(str(folder))
    assert (source.opening_length, source.context) == (length, 64 - length)
    stored_by_0_2 = replace(source, opening_length=None, context=64 - min(length, 1))
    assert with_opening_length(stored_by_0_2) == with_opening_length(source) == source


def test_a_template_in_the_processors_file_is_downloaded_and_used(fake_hub):
    tokenizer = byte_level_tokenizer(WORDS)
    template, tokenizer.chat_template = tokenizer.chat_template, None
    tokenizer.save_pretrained(fake_hub.folder)
    (fake_hub.folder / "chat_template.json").write_text(json.dumps({"chat_template": template}))
    for name in ("lab/tiny", str(fake_hub.folder)):
        assert load_tokenizer(resolve_model(name)).chat_template == template


def test_the_processors_template_is_read_only_if_the_tokenizer_has_none(folder):
    (folder / "chat_template.json").write_text("[]")
    assert 'chat_template.json is not JSON with the key "chat_template"' in refusal(folder)
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    assert read_tokenizer("it", folder).chat_template == "{{ messages }}"


def test_the_sub_folder_of_a_named_adapter_is_named(folder, tmp_path):
    tuned = get_peft_model(tiny_model(vocabulary=8), LoraConfig(), adapter_name="mine")
    tuned.peft_config["mine"].base_model_name_or_path = str(folder)
    tuned.save_pretrained(tmp_path / "tuned")
    assert refusal(tmp_path / "tuned").endswith(f"give its sub-folder '{tmp_path}/tuned/mine'")
    assert resolve_model(f"{tmp_path}/tuned/mine").base == str(folder)


def test_the_checkpoints_in_a_training_folder_are_named(tmp_path):
    for step in (1, 2):
        save_tiny_model(tmp_path / f"checkpoint-{step}", WORDS)
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "events").touch()
    assert refusal(tmp_path).endswith(f"'{tmp_path}/checkpoint-1', '{tmp_path}/checkpoint-2'")


def test_a_sub_folder_on_the_hub_is_named(monkeypatch):
    monkeypatch.setattr(hub, "listing", lambda *_: {"README.md", "mine/adapter_config.json"})
    assert "download its sub-folder mine" in refusal("lab/tuned")


@pytest.mark.parametrize("pointer", ["model.safetensors", "pytorch_model.bin", "a shard"])
def test_a_git_lfs_pointer_is_refused_before_loading(folder, pointer):
    (folder / "model.safetensors").unlink()
    if pointer == "a shard":
        tiny_model().save_pretrained(folder, max_shard_size="40KB")
        pointer = max(folder.glob("*.safetensors")).name
    (folder / pointer).write_text(LFS_POINTER)
    with pytest.raises(InputError, match=f"{pointer} is a Git LFS pointer.*git lfs pull"):
        resolve_model(str(folder))


def test_a_git_lfs_pointer_in_place_of_an_adapter_is_refused_before_loading(folder):
    LoraConfig().save_pretrained(folder)
    (folder / "adapter_model.safetensors").write_text(LFS_POINTER)
    with pytest.raises(InputError, match=r"adapter_model\.safetensors is a Git LFS pointer"):
        resolve_model(str(folder))


def test_git_lfs_pointers_that_are_never_loaded_do_no_harm(folder):
    for name in ("pytorch_model.bin", "tokenizer.model"):
        (folder / name).write_text(LFS_POINTER)
    assert load_model(resolve_model(str(folder)), "cpu").config.model_type == "llama"


def test_a_missing_shard_and_a_damaged_index_are_named(tmp_path):
    tiny_model().save_pretrained(tmp_path, max_shard_size="40KB")
    (shard := max(tmp_path.glob("*.safetensors"))).unlink()
    assert f"lacks weights: it needs '{shard.name}'" in refusal(tmp_path)
    (tmp_path / "model.safetensors.index.json").write_text("{")
    assert "index.json is not an index of weights" in refusal(tmp_path)


@pytest.mark.parametrize("tokenizer_class", ["LlamaTokenizer", None])
def test_a_checkpoint_with_only_a_sentencepiece_model(fake_hub, tokenizer_class):
    trained = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(WORDS),
        model_writer=trained,
        model_type="bpe",
        vocab_size=400,
        hard_vocab_limit=False,
        byte_fallback=True,
        minloglevel=2,
    )
    pieces = sentencepiece.SentencePieceProcessor(model_proto=trained.getvalue())
    shutil.rmtree(fake_hub.folder)
    tiny_model(vocabulary=len(pieces)).save_pretrained(fake_hub.folder)
    (fake_hub.folder / "tokenizer.model").write_bytes(trained.getvalue())
    if tokenizer_class:
        settings = {"tokenizer_class": tokenizer_class, "add_bos_token": True}
        (fake_hub.folder / "tokenizer_config.json").write_text(json.dumps(settings))
    walk = [0, 1, 2, 3, 4, 0]
    expected = pieces.encode(" ".join(WORDS[node] for node in walk), add_bos=True)
    for name in ("lab/tiny", fake_hub.folder):
        assert probe(name, KITE, walk, device="cpu").token_ids.tolist() == [expected]

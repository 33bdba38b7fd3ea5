"""A model whose blocks are streamed gives the records of the model held whole."""

from dataclasses import fields

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from pretend import computing_on_pretend_gpus, pretend_gpus
from tiny_models import FAMILIES, save_tiny_model, tiny_model
from transformers import LlamaConfig

from attention_spectra import InputError, ablate_heads, edit_states, probe, study
from attention_spectra.core import hardware
from attention_spectra.llm.models import placement
from attention_spectra.llm.models.loading import load_model
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.models.streaming import check_streams, is_streamed

WALK = any_walks(1, 120)


def saved(folder, family="llama", **sizes):
    save_tiny_model(folder, WORDS)
    tiny_model(family, vocabulary=8, **sizes).bfloat16().save_pretrained(folder)
    return folder


def too_little(folder):
    """Gigabytes that hold the streamed model in float32, but not the whole one."""
    return 4.1e-9 * resolve_model(str(folder)).streamed_parameters


def assert_streams_alike(folder, caplog):
    whole, files = probe(folder, KITE, WALK, device="cpu"), set(folder.rglob("*"))
    assert "streamed" not in caplog.text
    streamed = probe(folder, KITE, WALK, device="cpu", memory=too_little(folder))
    assert "is streamed block by block" in caplog.text and "expect about" in caplog.text
    assert "meta device" not in caplog.text
    for field in fields(whole):
        np.testing.assert_equal(getattr(streamed, field.name), getattr(whole, field.name))
    assert set(folder.rglob("*")) == files
    return streamed


@pytest.mark.parametrize("family", [*FAMILIES, "granite"])
def test_every_measure_is_the_same_bit_for_bit(tmp_path, caplog, family):
    assert np.isfinite(assert_streams_alike(saved(tmp_path, family), caplog).theory_fit).all()


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("LoraConfig", {"init_lora_weights": False}),
        ("LoraConfig", {"init_lora_weights": False, "modules_to_save": ["lm_head"]}),
        ("LoraConfig", {"init_lora_weights": False, "modules_to_save": ["input_layernorm"]}),
        ("IA3Config", {"init_ia3_weights": False}),
    ],
)
def test_an_adapter_is_streamed_with_its_base(tmp_path, caplog, kind, settings):
    peft, base = pytest.importorskip("peft"), saved(tmp_path / "base")
    model = load_model(resolve_model(str(base)), "cpu")
    peft.get_peft_model(model, getattr(peft, kind)(**settings)).save_pretrained(tmp_path / "tuned")
    adapted = assert_streams_alike(tmp_path / "tuned", caplog)
    assert not np.allclose(adapted.word_means, probe(base, KITE, WALK).word_means, equal_nan=True)


def test_interventions_and_the_stores_keys_are_those_of_the_whole_model(tmp_path, caplog):
    folder = saved(tmp_path / "model")
    arms = {"heads": ablate_heads([(0, 1)], to_mean=True), "edit": edit_states(1, doubled)}
    settings = {"arms": arms, "length": 48, "placements": 1, "conditions": ["clean"]}
    whole = study(folder, KITE, outdir=tmp_path / "a", **settings)
    streamed = study(folder, KITE, outdir=tmp_path / "b", memory=too_little(folder), **settings)
    assert "is streamed" in caplog.text
    for arm in arms:
        ours, theirs = (each.record(condition=arm) for each in (streamed, whole))
        np.testing.assert_array_equal(ours.word_means, theirs.word_means)
    a, b = ({path.name for path in tmp_path.glob(f"{out}/cache/store/*/*")} for out in "ab")
    assert a == b and a


def doubled(states, _walk):
    return 2 * states


def test_a_model_that_exceeds_the_free_memory_is_streamed_unasked(tmp_path, monkeypatch):
    source = resolve_model(str(saved(tmp_path)))
    assert not is_streamed(load_model(source, "cpu"))
    monkeypatch.setattr(placement, "free_memory_bytes", lambda: 4 * source.parameters)
    assert is_streamed(load_model(source, "cpu"))


def as_pickle(folder):
    torch.save(tiny_model(vocabulary=8).state_dict(), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    return folder


def test_what_cannot_be_streamed_is_refused_with_the_reason(tmp_path):
    experts = saved(tmp_path / "experts", "mixtral", num_local_experts=2)
    pickled, plain = as_pickle(saved(tmp_path / "pickled")), saved(tmp_path / "plain")
    for folder, memory, reason in (
        (experts, too_little(experts), "mixtures of experts"),
        (pickled, too_little(pickled), "not in safetensors"),
        (plain, 1e-6, "embeddings and one block take"),
    ):
        with pytest.raises(InputError, match=f"cannot be streamed, as .*{reason}"):
            placement.fitting_device(resolve_model(str(folder)), "cpu", "auto", memory)
    with pytest.raises(InputError, match="memory: give"):
        probe(plain, KITE, WALK, memory="8GB")


def test_weights_that_are_used_outside_their_module_are_noticed(tmp_path):
    model = load_model(resolve_model(str(saved(tmp_path))), "cpu", memory=too_little(tmp_path))
    mlp = model.model.layers[0].mlp
    mlp.forward = lambda states: states @ mlp.up_proj.weight.T @ mlp.down_proj.weight.T
    with pytest.raises(InputError, match="uses weights outside"):
        check_streams(model, "it")


def test_a_gpu_streams_from_main_memory_what_it_cannot_from_files(tmp_path, monkeypatch, caplog):
    folder = as_pickle(saved(tmp_path))
    expected = probe(folder, KITE, WALK, device="cpu")
    with computing_on_pretend_gpus(monkeypatch, free=[too_little(folder)]):
        record = probe(folder, KITE, WALK, device="cuda", dtype="float32")
    assert "is streamed" in caplog.text and record.source["device"] == "Pretend GPU"
    np.testing.assert_allclose(record.word_means, expected.word_means, atol=1e-3)


@pytest.mark.parametrize(
    ("machine", "device", "rest_on"),
    [
        ({"count": 0}, "cpu", "cpu"),
        ({"count": 0, "apple": True}, "mps", "mps"),
        ({"free": [2, 6]}, "cuda", 1),
    ],
)
def test_llama_8b_is_streamed_on_a_laptop_or_a_busy_gpu(
    tmp_path, monkeypatch, machine, device, rest_on
):
    folder = saved(tmp_path)
    sizes = {"vocab_size": 128256, "intermediate_size": 14336, "num_key_value_heads": 8}
    LlamaConfig(**sizes, dtype="bfloat16").save_pretrained(folder)
    source = resolve_model(str(folder))
    pretend_gpus(monkeypatch, **machine)
    monkeypatch.setattr(placement, "memory_bytes", lambda: 16e9)
    monkeypatch.setattr(placement, "free_memory_bytes", lambda: 9e9)
    chosen = placement.fitting_device(source, "auto", "auto")
    skeleton = placement.blueprint(source.name, folder).skeleton
    device_map = placement.place(source, skeleton, chosen, "auto", False).device_map
    assert chosen.type == device and device_map.pop("model.layers") == "disk"
    assert set(device_map.values()) == {rest_on} and "lm_head" in device_map
    assert source.streamed_parameters == pytest.approx(1.27e9, rel=0.01)


@pytest.mark.parametrize(
    ("line", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/docker/a", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts_as_the_machines_memory(tmp_path, monkeypatch, line, file):
    (tmp_path / "cgroup").write_text(f"3:cpu:/\n{line}\n")
    for name, limit in ((file, "4000000000"), ("job/step/memory.max", "max")):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{limit}\n")
    monkeypatch.setattr(hardware, "OWN_CGROUPS", tmp_path / "cgroup")
    monkeypatch.setattr(hardware, "CGROUPS", tmp_path)
    assert hardware.memory_bytes() == 4e9 > hardware.free_memory_bytes()

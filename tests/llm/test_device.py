"""Choosing a device and loading onto it, with the device faked and no network."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from huggingface_hub import constants
from pretend import pretend_cards
from tiny_models import save_tiny_model, tiny_model
from transformers import PreTrainedModel
from transformers.integrations import hub_kernels

from attention_spectra import InputError, probe
from attention_spectra.core.device import choose_device
from attention_spectra.llm.engine import attention, kernels
from attention_spectra.llm.models import loading
from attention_spectra.llm.models.loading import fitting_device, load_model
from attention_spectra.llm.models.source import resolve_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = save_tiny_model(tmp_path_factory.mktemp("model"), WORDS)
    tiny_model(vocabulary=8, initializer_range=0.1).bfloat16().save_pretrained(folder)
    return folder


@pytest.fixture
def llama_8b(folder):
    return replace(resolve_model(str(folder)), parameters=8_030_261_248)


@pytest.fixture
def placements(monkeypatch):
    """The real loader runs, and takes itself to be on a card, but its tensors stay on the CPU."""
    asked, stock = [], PreTrainedModel.from_pretrained.__func__

    def from_pretrained(*arguments, device_map, **options):
        asked.append(device_map)
        return stock(*arguments, device_map={"": "cpu"}, **options)

    monkeypatch.setattr(PreTrainedModel, "from_pretrained", classmethod(from_pretrained))
    monkeypatch.setattr(hub_kernels, "get_device_type", lambda *_: "cuda")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)
    return asked


@pytest.mark.parametrize(
    ("name", "machine", "chosen"),
    [
        ("auto", {"count": 0}, "cpu"),
        ("auto", {"count": 0, "apple": True}, "mps"),
        ("auto", {"apple": True}, "cuda"),
        ("auto", {"capability": (8, 9)}, "cuda"),
        ("auto", {"capability": (13, 0)}, "cuda"),
        ("cpu", {}, "cpu"),
        ("cuda:1", {"count": 2}, "cuda:1"),
    ],
)
def test_choice(monkeypatch, caplog, name, machine, chosen):
    pretend_cards(monkeypatch, **machine)
    assert choose_device(name) == torch.device(chosen)
    assert not caplog.text


@pytest.mark.parametrize(("name", "count"), [("cuda", 0), ("cuda:2", 2), ("mps", 1), ("tpu", 1)])
def test_an_absent_device_is_refused(monkeypatch, name, count):
    pretend_cards(monkeypatch, count)
    with pytest.raises(InputError, match=f"device: '?{name}"):
        choose_device(name)


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        ({"build": None}, "built without CUDA"),
        ({"starts": False}, "driver on your system is too old"),
        ({"capability": (7, 0)}, "no code for the Pretend card"),
    ],
)
def test_a_card_that_cannot_be_used_is_explained(monkeypatch, caplog, llama_8b, machine, reason):
    pretend_cards(monkeypatch, **machine)
    monkeypatch.setattr(loading, "memory_bytes", lambda: 1e12)
    for device in ("cuda", "auto"):
        with pytest.raises(InputError, match=reason) as caught:
            fitting_device(llama_8b, device, "auto")
        assert "auto" not in str(caught.value) and "device=cpu" not in str(caught.value)
    caplog.clear()
    assert fitting_device(replace(llama_8b, parameters=10**8), "auto", "auto")[0].type == "cpu"
    assert reason in caplog.text


def test_a_large_model_reaches_the_cpu_only_with_a_notice(monkeypatch, caplog, llama_8b):
    pretend_cards(monkeypatch, 0)
    monkeypatch.setattr(loading, "memory_bytes", lambda: 1e12)
    fitting_device(llama_8b, "cpu", "auto")
    assert not caplog.text
    fitting_device(llama_8b, "auto", "auto")
    assert "8.0 billion parameters and runs on the CPU" in caplog.text


@pytest.mark.parametrize(
    ("machine", "device", "needs"),
    [
        ({"gigabytes": 24}, "cuda", None),
        ({"gigabytes": 12}, "cuda", "16.1 GB"),
        ({"gigabytes": 12, "count": 2}, "cuda", None),
        ({"gigabytes": 12, "count": 2}, "cuda:0", "16.1 GB"),
        ({"gigabytes": 24, "capability": (7, 5)}, "cuda", "32.1 GB.*probe.dtype=bfloat16"),
        ({}, "cpu", "32.1 GB"),
    ],
)
def test_weights_that_cannot_fit_are_refused(monkeypatch, llama_8b, machine, device, needs):
    pretend_cards(monkeypatch, **machine)
    monkeypatch.setattr(loading, "memory_bytes", lambda: 16e9)
    if needs is None:
        assert fitting_device(llama_8b, device, "auto")[1] == torch.bfloat16
    else:
        with pytest.raises(InputError, match=f"needs {needs}"):
            fitting_device(llama_8b, device, "auto")


def test_a_card_loads_and_probes_offline_with_no_code_from_the_hub(monkeypatch, folder, placements):
    walks = any_walks(2, 100)
    expected = probe(folder, KITE, walks, device="cpu")
    pretend_cards(monkeypatch)
    monkeypatch.setattr(attention, "can_fuse", lambda *_: True)
    monkeypatch.setattr(kernels, "FEW_WORDS", 0)
    record = probe(folder, KITE, walks, device="cuda")
    assert placements[-1] == {"": torch.device("cuda")}
    assert record.source["dtype"] == "bfloat16"
    np.testing.assert_allclose(record.attention_share, expected.attention_share, atol=0.01)
    assert not load_model(resolve_model(str(folder)), "cuda").use_kernels


def test_a_config_cannot_name_a_kernel_on_the_hub(tmp_path, placements):
    config = save_tiny_model(tmp_path, WORDS) / "config.json"
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    config.write_text(json.dumps(json.loads(config.read_text()) | named))
    assert load_model(resolve_model(str(tmp_path)), "cpu").config._attn_implementation == "eager"


def test_what_several_cards_cannot_hold_is_not_left_on_the_cpu(monkeypatch, folder, placements):
    pretend_cards(monkeypatch, 2)
    source = resolve_model(str(folder))
    load_model(source, "cuda")
    assert placements == ["auto"]
    monkeypatch.setattr(PreTrainedModel, "hf_device_map", {"lm_head": "cpu"}, raising=False)
    with pytest.raises(InputError, match="more than the cards have free"):
        load_model(source, "cuda")


def test_apples_gpu_gets_weights_that_are_converted_already(monkeypatch, folder, placements):
    pretend_cards(monkeypatch, 0, apple=True)
    moves = []
    monkeypatch.setattr(PreTrainedModel, "to", lambda m, to: moves.append((m.dtype, to)) or m)
    load_model(resolve_model(str(folder)))
    assert placements == [{"": "cpu"}]
    assert moves[-1] == (torch.float32, torch.device("mps"))

"""Choosing a device and loading onto it, with the device faked and no network."""

import json
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from huggingface_hub import constants
from pretend import LOCKED, computing_on_pretend_gpus, pretend_gpus
from tiny_models import save_tiny_model, tiny_model
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedModel
from transformers.integrations.accelerate import _get_device_map

from attention_spectra import InputError, probe
from attention_spectra.core.device import choose_device
from attention_spectra.llm.models import placement
from attention_spectra.llm.models.loading import load_model
from attention_spectra.llm.models.placement import fitting_device, place
from attention_spectra.llm.models.source import resolve_model


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = save_tiny_model(tmp_path_factory.mktemp("model"), WORDS)
    tiny_model(vocabulary=8, initializer_range=0.1).bfloat16().save_pretrained(folder)
    return folder


@pytest.fixture
def llama_8b(folder):
    return replace(resolve_model(str(folder)), parameters=8_030_261_248)


@pytest.fixture(scope="module")
def skeleton_8b():
    config = LlamaConfig(vocab_size=128256, intermediate_size=14336, num_key_value_heads=8)
    with torch.device("meta"):
        return AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.delenv("USE_HUB_KERNELS", raising=False)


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
    pretend_gpus(monkeypatch, **machine)
    assert choose_device(name) == torch.device(chosen)
    assert not caplog.text


@pytest.mark.parametrize(("name", "count"), [("cuda", 0), ("cuda:2", 2), ("mps", 1), ("tpu", 1)])
def test_an_absent_device_is_refused(monkeypatch, name, count):
    pretend_gpus(monkeypatch, count)
    with pytest.raises(InputError, match=f"device: '?{name}"):
        choose_device(name)


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        ({"build": None}, "built without CUDA"),
        ({"starts": False}, "driver on your system is too old"),
        ({"capability": (7, 0)}, "no code for the Pretend GPU"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_explained(monkeypatch, caplog, llama_8b, machine, reason):
    pretend_gpus(monkeypatch, **machine)
    monkeypatch.setattr(placement, "memory_bytes", lambda: 1e12)
    for device in ("cuda", "auto"):
        with pytest.raises(InputError, match=reason) as caught:
            fitting_device(llama_8b, device, "auto")
        assert "auto" not in str(caught.value) and "device=cpu" not in str(caught.value)
    caplog.clear()
    assert fitting_device(replace(llama_8b, parameters=10**8), "auto", "auto").type == "cpu"
    assert reason in caplog.text


def test_a_large_model_reaches_the_cpu_only_with_a_notice(monkeypatch, caplog, llama_8b):
    pretend_gpus(monkeypatch, 0)
    monkeypatch.setattr(placement, "memory_bytes", lambda: 1e12)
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
def test_weights_that_can_neither_fit_nor_be_streamed_are_refused(
    monkeypatch, llama_8b, machine, device, needs
):
    pretend_gpus(monkeypatch, **machine)
    monkeypatch.setattr(placement, "memory_bytes", lambda: 16e9)
    monkeypatch.setattr(placement, "free_memory_bytes", lambda: 16e9)
    monkeypatch.setattr(placement, "why_not_from_files", lambda *_: "its files are odd")
    if needs is None:
        assert fitting_device(llama_8b, device, "auto") == torch.device("cuda")
    else:
        with pytest.raises(InputError, match=f"needs {needs}"):
            fitting_device(llama_8b, device, "auto")


@pytest.mark.parametrize("stored", ["bfloat16", "float16", "float32"])
def test_auto_keeps_the_checkpoints_precision_on_a_gpu(monkeypatch, tmp_path, stored):
    save_tiny_model(tmp_path, WORDS)
    model = tiny_model("gpt_neox", vocabulary=8, initializer_range=0.1)
    model.to(getattr(torch, stored)).save_pretrained(tmp_path)
    walks = any_walks(2, 100)
    expected = probe(tmp_path, KITE, walks, device="cpu")
    assert expected.source["dtype"] == "float32"
    with computing_on_pretend_gpus(monkeypatch):
        record = probe(tmp_path, KITE, walks)
        assert not load_model(resolve_model(str(tmp_path))).use_kernels
    assert record.source == {"device": "Pretend GPU", "dtype": stored}
    np.testing.assert_allclose(record.attention_share, expected.attention_share, atol=0.01)


@pytest.mark.parametrize(
    ("free", "used"),
    [
        ([80, 4], {0}),
        ([4, 80], {1}),
        ([None, 80], {1}),
        ([24, 24], {0, 1}),
        ([14, 6], {0, 1}),
        ([6, 14], {0, 1}),
        ([12, 0.5, None, 12], {0, 3}),
        ([7, 7, 7], {0, 1, 2}),
    ],
)
def test_llama_8b_goes_where_memory_is_free(monkeypatch, llama_8b, skeleton_8b, free, used):
    with computing_on_pretend_gpus(monkeypatch, free=free):
        plan = place(llama_8b, skeleton_8b, torch.device("cuda"), "auto", allow_cpu=False)
        device_map = _get_device_map(skeleton_8b, plan.device_map, plan.max_memory, None)
    gigabytes = dict.fromkeys(used, 0)
    for path, device in device_map.items():
        weights = skeleton_8b.get_submodule(path).parameters()
        gpu = device.index if isinstance(device, torch.device) else device
        gigabytes[gpu] += 2e-9 * sum(weight.numel() for weight in weights)
    assert sum(gigabytes.values()) == pytest.approx(16.06, abs=0.01)
    assert all(0 < gigabytes[gpu] < free[gpu] for gpu in used)


@pytest.mark.parametrize(
    ("free", "reason"),
    [([0, 0], "GPU 0 has 0.0 GB free and GPU 1 has 0.0 GB free"), ([None], "busy or unavailable")],
)
def test_full_or_locked_gpus_are_named_as_the_cause(monkeypatch, caplog, folder, free, reason):
    pretend_gpus(monkeypatch, free=free)
    source = resolve_model(str(folder))
    model = load_model(source, "auto")
    assert (model.device.type, model.dtype) == ("cpu", torch.float32)
    assert "runs on the CPU" in caplog.text and reason in caplog.text
    with pytest.raises(InputError, match=f"device: .*{reason}.*stop the other programs"):
        load_model(source, "cuda")
    monkeypatch.setattr(placement, "free_memory_bytes", lambda: 1000)
    with pytest.raises(InputError, match=reason):
        load_model(source, "auto")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (torch.AcceleratorError(LOCKED), "device: cuda:0 failed .*busy"),
        (torch.AcceleratorError("CUDA error: out of memory"), "more than cuda:0 has free"),
        (torch.OutOfMemoryError(), "more than cuda:0 has free"),
    ],
)
def test_a_gpu_that_fails_during_loading_is_blamed(monkeypatch, folder, error, message):
    pretend_gpus(monkeypatch)
    monkeypatch.setattr(PreTrainedModel, "from_pretrained", Mock(side_effect=error))
    with pytest.raises(InputError, match=message):
        load_model(resolve_model(str(folder)), "cuda")


def test_a_config_cannot_name_a_kernel_on_the_hub(tmp_path):
    config = save_tiny_model(tmp_path, WORDS) / "config.json"
    named = {"attn_implementation": "kernels-community/flash-attn2"}
    config.write_text(json.dumps(json.loads(config.read_text()) | named))
    assert load_model(resolve_model(str(tmp_path)), "cpu").config._attn_implementation == "eager"


ASKS_FOR_KERNELS = """
import sys, kernels
from attention_spectra.llm.models.source import resolve_model
requests = []
kernels.get_kernel = lambda name, **_: requests.append(name)
resolve_model(sys.argv[1])
print(requests)
"""


@pytest.mark.slow
def test_gpt_neo_does_not_ask_the_hub_for_kernels(tmp_path):
    """It would do so on import, so this needs a process that has not imported it yet."""
    save_tiny_model(tmp_path, WORDS)
    (tmp_path / "config.json").write_text('{"model_type": "gpt_neo"}')
    command = [sys.executable, "-c", ASKS_FOR_KERNELS, tmp_path]
    assert subprocess.check_output(command, text=True) == "[]\n"


def test_what_the_gpus_cannot_hold_is_not_left_on_the_cpu(monkeypatch, folder):
    """The free bytes would do in sum, but blocks cannot be split."""
    source = resolve_model(str(folder))
    with (
        computing_on_pretend_gpus(monkeypatch, free=[0.35 * 2e-9 * source.parameters] * 3),
        pytest.raises(InputError, match="more than the GPUs have free"),
    ):
        load_model(source, "cuda")


def test_apples_gpu_gets_weights_that_are_converted_already(monkeypatch, folder):
    pretend_gpus(monkeypatch, 0, apple=True)
    moves = []
    monkeypatch.setattr(
        PreTrainedModel, "to", lambda m, to: moves.append((m.dtype, m.device.type, to)) or m
    )
    load_model(resolve_model(str(folder)))
    assert moves[-1] == (torch.float32, "cpu", torch.device("mps"))

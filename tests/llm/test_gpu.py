"""A CUDA GPU against the CPU. Where there is no GPU, these tests run on two pretend ones."""

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from pretend import computing_on_pretend_gpus
from tiny_models import FAMILIES, save_tiny_model, tiny_model, tiny_tokenizer

from attention_spectra.llm.engine.kernels import (
    TokenTypes,
    Visibility,
    blocked_attention,
    fused_attention,
)
from attention_spectra.llm.measures.shares import node_relations
from attention_spectra.llm.models.loading import load_model
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.probe import probe

pytestmark = pytest.mark.gpu
WALKS = any_walks(3, 600)


@pytest.fixture(autouse=True)
def pretend(monkeypatch):
    """The mode that stands in for GPUs, or None on real ones."""
    if torch.cuda.is_available():
        yield None
    else:
        with computing_on_pretend_gpus(monkeypatch, count=2) as mode:
            yield mode


def assert_close(record, expected, tolerance):
    for name in ("word_means", "attention_share", "attention_null", "neighbour_probability"):
        a, b = (np.nan_to_num(getattr(side, name)) for side in (record, expected))
        assert np.linalg.norm(a - b) <= tolerance * np.linalg.norm(b), name


def test_mixing_devices_is_refused():
    on_gpu = torch.ones(3, device="cuda:0")
    with pytest.raises(RuntimeError, match="same device"):
        on_gpu[1:] * 2 + torch.ones(2)
    with pytest.raises(TypeError, match="numpy"):
        on_gpu.numpy()


@pytest.mark.parametrize(
    ("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.05), ("float16", 0.05)]
)
@pytest.mark.parametrize("family", [*FAMILIES, "granite"])
def test_a_gpu_agrees_with_the_cpu(tmp_path, family, dtype, tolerance):
    save_tiny_model(tmp_path, WORDS, 1024, family, initializer_range=0.1)
    record = probe(tmp_path, KITE, WALKS, device="cuda:0", dtype=dtype)
    assert record.source == {"device": torch.cuda.get_device_name(0), "dtype": dtype}
    assert_close(record, probe(tmp_path, KITE, WALKS, device="cpu"), tolerance)


def test_the_fused_kernel_agrees_with_the_blocked_one_on_the_cpu():
    if torch.cuda.get_device_capability()[0] < 8:
        pytest.skip("this GPU has no flash attention")
    generator = torch.Generator().manual_seed(0)
    qkv = [torch.randn(3, h, 600, 128, generator=generator).bfloat16() for h in (8, 2, 2)]
    nodes = torch.tensor(WALKS)
    nodes[:, 0] = len(WORDS)
    types = TokenTypes(nodes, node_relations(KITE))
    everything = Visibility(torch.zeros(600, dtype=torch.long), [0] * 600)
    expected, expected_masses = blocked_attention(*qkv, everything, 0.2, None, types)
    output, masses = fused_attention(*(x.cuda() for x in qkv), 0.2, types.to("cuda"))
    torch.testing.assert_close(output.cpu(), expected, atol=0.04, rtol=0.02)
    on_cpu = {name: mass.cpu() for name, mass in vars(masses).items()}
    torch.testing.assert_close(on_cpu, vars(expected_masses), atol=0.01, rtol=0.01)


def test_attention_never_goes_through_the_call_that_may_choose_cudnn(monkeypatch):
    monkeypatch.delattr(torch.nn.functional, "scaled_dot_product_attention")
    model = tiny_model(context=1024, initializer_range=0.1)
    expected = probe(model, KITE, WALKS, tokenizer=tiny_tokenizer(WORDS))
    model.to("cuda", torch.bfloat16)
    assert_close(probe(model, KITE, WALKS, tokenizer=tiny_tokenizer(WORDS)), expected, 0.05)


def test_tritons_kernels_which_need_a_c_compiler_are_off_during_a_forward_pass():
    model, triton, states = tiny_model().cuda(), torch.backends.python_native.triton, set()
    model.model.rotary_emb.register_forward_hook(lambda *_: states.add(triton.enabled))
    probe(model, KITE, any_walks(1, 50), tokenizer=tiny_tokenizer(WORDS))
    assert states == {False}
    assert triton.enabled


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_longer_walk_waits_for_the_gpu_no_more_often(family, pretend):
    """Each layer sends its sums to the CPU, but no chunk of queries may wait."""
    model = tiny_model(family, context=2048).to("cuda", torch.bfloat16)
    counts = []

    def start(*_):
        if pretend:
            pretend.waits = 0
        else:
            torch.cuda.set_sync_debug_mode("warn")

    def stop(*_):
        if pretend:
            counts.append(pretend.waits)
        else:
            torch.cuda.set_sync_debug_mode(0)

    def waits(length):
        walk, tokenizer = any_walks(1, length), tiny_tokenizer(WORDS)
        if pretend:
            probe(model, KITE, walk, tokenizer=tokenizer)
            return counts[-1]
        with pytest.warns(UserWarning, match="synchronizing CUDA operation") as caught:
            probe(model, KITE, walk, tokenizer=tokenizer)
        return len(caught)

    model.model.layers[0].register_forward_pre_hook(start)
    model.model.norm.register_forward_pre_hook(stop)
    try:
        waits(600)  # a model's first forward pass also examines it
        assert 0 < waits(2000) <= waits(600)
    finally:
        stop()


def test_a_model_spread_over_gpus_agrees_with_the_cpu(monkeypatch, tmp_path):
    if torch.cuda.device_count() < 2:
        pytest.skip("fewer than two GPUs")
    # So small a model is only spread if the GPUs have almost the same free memory.
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (10**9, 10**9))
    monkeypatch.setattr(torch.cuda, "memory_reserved", torch.cuda.memory_allocated)
    save_tiny_model(tmp_path, WORDS, 1024, num_hidden_layers=8, initializer_range=0.1)
    model = load_model(resolve_model(str(tmp_path)), "cuda", "float32")
    assert len({parameter.device for parameter in model.parameters()}) > 1
    record = probe(model, KITE, WALKS, tokenizer=tiny_tokenizer(WORDS))
    assert_close(record, probe(tmp_path, KITE, WALKS, device="cpu"), 1e-3)

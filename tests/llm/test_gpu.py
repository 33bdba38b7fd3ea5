"""A CUDA card against the CPU. These need neither Snakemake nor a network."""

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from tiny_models import FAMILIES, save_tiny_model, tiny_model, tiny_tokenizer

from attention_spectra.llm.engine.kernels import (
    Typing,
    Visibility,
    blocked_attention,
    fused_attention,
)
from attention_spectra.llm.measures.shares import node_relations
from attention_spectra.llm.models.loading import load_model
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.probe import probe

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA card"),
]
WALKS = any_walks(3, 600)


def assert_close(found, expected, tolerance):
    for name in ("word_means", "attention_share", "attention_null", "neighbour_probability"):
        a, b = (np.nan_to_num(getattr(record, name)) for record in (found, expected))
        assert np.linalg.norm(a - b) <= tolerance * np.linalg.norm(b), name


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.05)])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_card_agrees_with_the_cpu(tmp_path, family, dtype, tolerance):
    save_tiny_model(tmp_path, WORDS, 1024, family, initializer_range=0.1)
    found = probe(tmp_path, KITE, WALKS, device="cuda:0", dtype=dtype)
    assert found.source == {"device": torch.cuda.get_device_name(0), "dtype": dtype}
    assert_close(found, probe(tmp_path, KITE, WALKS, device="cpu"), tolerance)


def test_the_fused_kernel_agrees_with_the_blocked_one_on_the_cpu():
    if torch.cuda.get_device_capability()[0] < 8:
        pytest.skip("this card has no flash attention")
    generator = torch.Generator().manual_seed(0)
    qkv = [torch.randn(3, h, 600, 128, generator=generator).bfloat16() for h in (8, 2, 2)]
    nodes = torch.tensor(WALKS)
    nodes[:, 0] = len(WORDS)
    typing = Typing(nodes, node_relations(KITE))
    everything = Visibility(torch.zeros(600, dtype=torch.long), [0] * 600)
    expected, masses = blocked_attention(*qkv, everything, 0.2, None, typing)
    output, found = fused_attention(*(x.cuda() for x in qkv), 0.2, typing.to("cuda"))
    torch.testing.assert_close(output.cpu(), expected, atol=0.04, rtol=0.02)
    torch.testing.assert_close(vars(found), vars(masses), atol=0.01, rtol=0.01, check_device=False)


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_a_longer_walk_waits_for_the_card_no_more_often(family):
    """Each layer hands its sums to the host, but no run of queries may wait."""
    model = tiny_model(family, context=2048).to("cuda", torch.bfloat16)
    blocks = model.model.layers
    blocks[0].register_forward_pre_hook(lambda *_: torch.cuda.set_sync_debug_mode("warn"))
    model.model.norm.register_forward_pre_hook(lambda *_: torch.cuda.set_sync_debug_mode(0))

    def waits(length):
        with pytest.warns(UserWarning, match="synchronizing CUDA operation") as caught:
            probe(model, KITE, any_walks(1, length), tokenizer=tiny_tokenizer(WORDS))
        return len(caught)

    try:
        waits(600)  # a model's first pass also examines it
        assert waits(2000) <= waits(600)
    finally:
        torch.cuda.set_sync_debug_mode(0)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="fewer than two cards")
def test_a_model_spread_over_cards_agrees_with_the_cpu(tmp_path):
    save_tiny_model(tmp_path, WORDS, 1024, num_hidden_layers=8, initializer_range=0.1)
    model = load_model(resolve_model(str(tmp_path)), "cuda", "float32")
    assert len({parameter.device for parameter in model.parameters()}) > 1
    found = probe(model, KITE, WALKS, tokenizer=tiny_tokenizer(WORDS))
    assert_close(found, probe(tmp_path, KITE, WALKS, device="cpu"), 1e-3)

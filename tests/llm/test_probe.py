from dataclasses import fields
from importlib import import_module

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks, assert_matches_eager
from tiny_models import FAMILIES, save_tiny_model, tiny_model, tiny_tokenizer
from torch.utils._python_dispatch import TorchDispatchMode

from attention_spectra.core.errors import InputError
from attention_spectra.core.hardware import processor_name
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine import attention, cpu, kernels
from attention_spectra.llm.engine.agreement import TESTED_FAMILIES
from attention_spectra.llm.probe import probe

TOKENIZER = tiny_tokenizer(WORDS)


def ring(count):
    step = np.roll(np.eye(count), 1, axis=1)
    return Graph(tuple(f"w{i}" for i in range(count)), step + step.T)


def assert_identical(first, second):
    for field in fields(first):
        np.testing.assert_equal(getattr(first, field.name), getattr(second, field.name))


@pytest.mark.parametrize("length", [1, 2, 30, 270])
@pytest.mark.parametrize("bos", ["added", "absent"])
@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("blocked", [False, True], ids=["fused where it can be", "blocked"])
def test_matches_eager(monkeypatch, blocked, family, bos, length):
    monkeypatch.setattr(kernels, "onednn_is_faster", lambda: blocked)
    model, tokenizer = tiny_model(family, 12), tiny_tokenizer(WORDS, bos)
    walks = any_walks(3, length)
    record = probe(model, KITE, walks, tokenizer=tokenizer, batch_size=2, sample_layers=[0, 1, 2])
    assert_matches_eager(record, model, tokenizer, KITE)


def test_a_graph_of_many_words_matches_eager():
    graph, model = ring(40), tiny_model(vocabulary=43)
    tokenizer = tiny_tokenizer(graph.words)
    record = probe(model, graph, any_walks(2, 200, 40), tokenizer=tokenizer)
    assert_matches_eager(record, model, tokenizer, graph)


def test_only_the_families_tested_here_skip_the_runtime_check():
    assert set(FAMILIES) == TESTED_FAMILIES


@pytest.mark.parametrize("window", [1, 150])
def test_windows_narrower_and_wider_than_a_block_of_queries(window):
    model = tiny_model("mistral", sliding_window=window)
    record = probe(model, KITE, any_walks(1, 400), tokenizer=TOKENIZER)
    assert_matches_eager(record, model, TOKENIZER, KITE)


@pytest.mark.parametrize("bos", ["added", "absent"])
@pytest.mark.parametrize("words", [5, 8, 21])
@pytest.mark.parametrize("few_words", [0, 32], ids=["as on a card", "beside the values"])
def test_the_fused_kernel_matches_eager(monkeypatch, few_words, words, bos):
    monkeypatch.setattr(kernels, "FEW_WORDS", few_words)
    monkeypatch.setattr(attention, "can_fuse", lambda *_: True)
    monkeypatch.setattr(attention, "blocked_attention", None)
    graph, model = ring(words), tiny_model()
    tokenizer = tiny_tokenizer(graph.words, bos)
    record = probe(model, graph, any_walks(2, 60, words), tokenizer=tokenizer)
    assert_matches_eager(record, model, tokenizer, graph)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_onednn_products_match_eager(monkeypatch, family):
    for module in (cpu, kernels):
        monkeypatch.setattr(module, "onednn_is_faster", lambda: True)
    monkeypatch.setattr(cpu, "SMALLEST_ONEDNN_PRODUCT", 0)
    model = tiny_model(family)
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):
            parameter.data = torch.linspace(-1, 1, len(parameter))
    record = probe(model, KITE, any_walks(1, 200), tokenizer=TOKENIZER)
    assert_matches_eager(record, model, TOKENIZER, KITE)


def test_a_bos_that_is_only_defined_is_used_too():
    model, walk = tiny_model(), any_walks(1, 20)
    defined = probe(model, KITE, walk, tokenizer=tiny_tokenizer(WORDS, "defined"))
    assert_identical(defined, probe(model, KITE, walk, tokenizer=TOKENIZER))


def test_context_free_states_of_a_large_graph():
    graph = ring(1000)
    tokenizer, model = tiny_tokenizer(graph.words), tiny_model(vocabulary=1003)
    walks = np.arange(1000)[:, None]
    record = probe(model, graph, walks, tokenizer=tokenizer, sample_positions=[], attention=False)
    np.testing.assert_array_equal(record.word_means[0, 0], model.model.embed_tokens.weight.data[3:])
    assert record.sample_states.shape == (2, 0, 32)
    assert record.attention_share is None
    assert record.attention_null is None


def test_skipping_attention_changes_nothing_else():
    model, walk = tiny_model("gemma2"), any_walks(1, 210)
    full, bare = (probe(model, KITE, walk, tokenizer=TOKENIZER, attention=a) for a in (True, False))
    # Measuring widens one product, whose sums a processor may then take in another order.
    np.testing.assert_allclose(full.word_means, bare.word_means, atol=1e-4)
    np.testing.assert_allclose(full.neighbour_probability, bare.neighbour_probability, atol=1e-5)


def test_a_folder_gives_the_loaded_models_record_bit_for_bit(tmp_path):
    folder, walks = save_tiny_model(tmp_path / "modèle @1", WORDS), any_walks(2, 200)
    record = probe(folder, KITE, walks, device="cpu")
    assert_identical(record, probe(tiny_model(vocabulary=8), KITE, walks, tokenizer=TOKENIZER))
    assert record.source == {"device": processor_name(), "dtype": "float32"}


def test_bfloat16_states_are_summed_in_float32():
    model = tiny_model().to(torch.bfloat16)
    record = probe(model, KITE, [0] * 500, tokenizer=TOKENIZER, windows=[(0, 500)])
    embedding = model.model.embed_tokens.weight.data[3].float()
    np.testing.assert_allclose(record.word_means[0, 0, 0], embedding, rtol=1e-6)
    assert record.source["dtype"] == "bfloat16"


def test_an_overflow_is_refused():
    model = tiny_model().half()
    model.model.layers[0].mlp.down_proj.weight.data *= 1e5
    with pytest.raises(InputError, match="float16 is not finite"):
        probe(model, KITE, [0, 1, 2], tokenizer=TOKENIZER)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_nan_weights_are_named_and_no_precision_is_blamed(dtype):
    model = tiny_model().to(dtype)
    model.model.layers[1].mlp.up_proj.weight.data[0, 0] = torch.nan
    with pytest.raises(InputError, match=r"layers.1.mlp.up_proj.weight` hold NaN") as caught:
        probe(model, KITE, [0, 1, 2], tokenizer=TOKENIZER)
    assert "float32" not in str(caught.value)


class LargestTensor(TorchDispatchMode):
    size = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.numel())
        return result


@pytest.mark.parametrize("family", ["llama", "gemma2"])
def test_no_tensor_is_tokens_by_tokens_or_by_vocabulary(family):
    tokens = 2048
    model = tiny_model(family, vocabulary=tokens, context=tokens)
    with LargestTensor() as largest:
        probe(model, KITE, any_walks(1, tokens - 1), tokenizer=TOKENIZER)
    assert 0 < largest.size <= tokens**2 / 2


def describe(model):
    parts = [
        (m.training, len(m._forward_hooks), len(m._forward_pre_hooks), "forward" in vars(m))
        for m in model.modules()
    ]
    return model.config._attn_implementation, parts


def run_out_of_memory_above(model, limit):
    sizes = []

    def check(_, inputs):
        sizes.append(len(inputs[0]))
        if sizes[-1] > limit:
            raise torch.OutOfMemoryError("simulated")

    model.model.layers[1].mlp.register_forward_pre_hook(check)
    return sizes


def test_a_loaded_model_is_left_as_it_was_found():
    model = tiny_model(attention_dropout=0.5).train()
    model.set_attn_implementation("sdpa")
    model.model.layers[0].eval()
    run_out_of_memory_above(model, 1)
    before, walk = describe(model), any_walks(2, 20)
    record = probe(model, KITE, walk, tokenizer=TOKENIZER)
    assert describe(model) == before
    assert_matches_eager(record, tiny_model(), TOKENIZER, KITE)


def test_batches_back_off_without_counting_a_walk_twice():
    model, walks = tiny_model(), any_walks(8, 20)
    expected = probe(model, KITE, walks, tokenizer=TOKENIZER, batch_size=2)
    sizes = run_out_of_memory_above(model, 3)
    assert_identical(probe(model, KITE, walks, tokenizer=TOKENIZER), expected)
    assert sizes == [1, 8, 1, 4, 1, 2, 2, 2, 2]  # each attempt first looks for sinks


def test_a_single_walk_that_does_not_fit_is_reported():
    model = tiny_model()
    run_out_of_memory_above(model, 0)
    before = describe(model)
    with pytest.raises(InputError, match="does not fit in the memory"):
        probe(model, KITE, any_walks(2, 20), tokenizer=TOKENIZER)
    assert describe(model) == before


def test_a_long_walk_is_refused_before_weights_load(tmp_path):
    save_tiny_model(tmp_path, WORDS, context=16, family="gpt2")
    assert probe(tmp_path, KITE, [0] * 15).predictions.shape == (1, 15)
    (tmp_path / "model.safetensors").write_bytes(b"unreadable")
    with pytest.raises(InputError, match="at most 15"):
        probe(tmp_path, KITE, [0] * 16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tokenizer": None}, "needs its loaded tokenizer"),
        ({"tokenizer": tiny_tokenizer([*map(str, range(40)), *WORDS])}, "the model lacks"),
        ({"sample_layers": [3]}, "sample_layers"),
        ({"sample_positions": [-1]}, "sample_positions"),
        ({"sample_positions": [0.5]}, "sample_positions"),
        ({"windows": [(0, 4)]}, "windows"),
        ({"batch_size": 0}, "batch_size"),
        ({"dtype": "bfloat16"}, "loaded model is in"),
        ({"dtype": "int8"}, "not one of"),
        ({"device": "gpu"}, "not one of"),
        ({"device": "cuda:99"}, "absent"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        probe(tiny_model(), KITE, [0, 1, 2], **{"tokenizer": TOKENIZER, **arguments})


@pytest.mark.parametrize("progress", [True, False])
def test_a_slow_run_shows_a_bar_that_reaches_its_end(progress, monkeypatch, capsys):
    monkeypatch.setattr(import_module(probe.__module__), "QUIET_SECONDS", 0)
    probe(tiny_model(), KITE, any_walks(3, 30), tokenizer=TOKENIZER, progress=progress)
    assert ("probing 3 × 30 words: 100%" in capsys.readouterr().err) == progress

"""The probe on a streamed model, on the same model held whole, and transformers' own pass."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, LlamaConfig

from attention_spectra import probe
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import ModelSource, resolve_model
from benchmarks.harness import Work
from benchmarks.models import SHAPES, word_tokenizer
from benchmarks.probes import GRAPH, WARM_UP_TOKENS, Reader, baseline, benchmark_walk


def least_memory(source: ModelSource) -> float:
    """A `memory` setting, in gigabytes, that just lets the model be streamed in float32."""
    return 4.01e-9 * source.streamed_parameters


def ours(model: str, tokens: int, streamed: bool, compared_tokens: int | None = None) -> Work:
    """With `compared_tokens`, only that beginning is compared."""
    source = resolve_model(model)
    loaded = load_model(source, "cpu", memory=least_memory(source) if streamed else None)
    tokenizer = load_tokenizer(source)
    walk = benchmark_walk(tokenizer, tokens)

    def run(length: int = tokens) -> Any:
        return probe(loaded, GRAPH, walk[:length], tokenizer=tokenizer, progress=False)

    run(WARM_UP_TOKENS)
    words = len(benchmark_walk(tokenizer, compared_tokens or tokens))
    return Work(run, lambda record: {"probability": record.neighbour_probability[0, :words]})


def stock(model: str, tokens: int) -> Work:
    """Logits and hidden states from transformers, with the same weights offloaded."""
    source = resolve_model(model)
    loaded = load_model(source, "cpu", memory=least_memory(source))
    loaded.set_attn_implementation("sdpa")

    def run(reader: Reader) -> Any:
        return loaded(reader.ids, use_cache=False, output_hidden_states=True).logits

    return baseline(run, load_tokenizer(source), tokens, torch.device("cpu"))


def write_random_model(shape: str, folder: Path) -> None:
    """Save a model of this shape in bfloat16, one tensor at a time, so that none need fit whole."""
    config = LlamaConfig(**SHAPES[shape], max_position_embeddings=131072, dtype="bfloat16")
    config.save_pretrained(folder)
    word_tokenizer(GRAPH.words).save_pretrained(folder)
    with torch.device("meta"):
        shapes = AutoModelForCausalLM.from_config(config).state_dict()
    torch.manual_seed(0)
    files = {name: f"{name}.safetensors" for name in shapes}
    for name, weight in shapes.items():
        values = torch.ones(weight.shape) if weight.ndim == 1 else 0.02 * torch.randn(weight.shape)
        save_file({name: values.bfloat16()}, folder / files[name], {"format": "pt"})
    index = {"metadata": {}, "weight_map": files}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index), encoding="utf-8")

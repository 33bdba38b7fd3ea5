"""The language model that both sides of a probe benchmark load."""

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig, PreTrainedTokenizerFast

from attention_spectra.core.device import choose_device
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.placement import choose_dtype
from attention_spectra.llm.models.source import resolve_model

SHAPES: dict[str, dict[str, Any]] = {
    "random-llama-3.1-8b": {
        "vocab_size": 128256,
        "hidden_size": 4096,
        "intermediate_size": 14336,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "num_key_value_heads": 8,
    },
    "random-tiny": {
        "vocab_size": 64,
        "hidden_size": 64,
        "intermediate_size": 128,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
    },
}


def load(name: str, device: str, words: Sequence[str]) -> tuple[Any, Any]:
    """A model and its tokenizer. Those in `SHAPES` have seeded weights, and need no network."""
    if name not in SHAPES:
        source = resolve_model(name)
        return load_model(source, device), load_tokenizer(source)
    chosen = choose_device(device)
    config = LlamaConfig(**SHAPES[name], max_position_embeddings=131072)
    torch.manual_seed(0)
    dtype = choose_dtype("auto", chosen, stored_dtype="bfloat16")
    with chosen:
        model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    return model.eval(), word_tokenizer(words)


def word_tokenizer(words: Sequence[str]) -> Any:
    vocabulary = {word: index for index, word in enumerate(["<unk>", "<s>", *words])}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return PreTrainedTokenizerFast(tokenizer_object=core, unk_token="<unk>", bos_token="<s>")

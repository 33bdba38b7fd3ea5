"""Tiny random language models and a word-level tokenizer, built without a network."""

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

FAMILIES = ("llama", "gpt2", "gpt_neox", "qwen3", "mistral", "gemma2", "smollm3")
SPECIAL = ("<unk>", "<s>", "</s>")

# What makes each family easy to get wrong is switched on, and small enough to matter.
QUIRKS = {
    "gpt2": {"scale_attn_by_inverse_layer_idx": True},
    "gpt_neox": {},
    "qwen3": {"num_key_value_heads": 2, "head_dim": 16},
    "mistral": {"num_key_value_heads": 1, "sliding_window": 7},
    "smollm3": {"num_key_value_heads": 2, "no_rope_layer_interval": 2},
    "gemma2": {
        "num_key_value_heads": 2,
        "head_dim": 16,
        "query_pre_attn_scalar": 4,
        "sliding_window": 9,
        "attn_logit_softcapping": 2.0,
        "final_logit_softcapping": 3.0,
    },
}
EXPERTS = {"num_local_experts": 4, "num_experts_per_tok": 2}
LINEAR = {f"linear_{name}": 4 for name in ("num_key_heads", "num_value_heads", "key_head_dim")}
QUIRKS["qwen3_5_text"] = LINEAR | {
    "num_hidden_layers": 4,
    "layer_types": ["linear_attention", "full_attention"] * 2,
    "linear_value_head_dim": 4,
    "num_key_value_heads": 2,
    "head_dim": 8,
}


def tiny_tokenizer(words, bos="added"):
    """Each word is one token. A BOS token is `added` by it, only `defined`, or `absent`."""
    vocabulary = {word: i for i, word in enumerate(dict.fromkeys([*SPECIAL, *words]))}
    core = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    if bos == "added":
        core.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 1)])
    named = {} if bos == "absent" else {"bos_token": "<s>"}
    return PreTrainedTokenizerFast(
        tokenizer_object=core, unk_token="<unk>", eos_token="</s>", **named
    )


def open_with_two_tokens(tokenizer):
    """Make a tokenizer put "</s><s>" before every text, as GLM's does with "[gMASK]<sop>"."""
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "</s> <s> $A", special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    return tokenizer


def byte_level_tokenizer(words):
    """Reads any text. The words are one token, with or without a space. It has a chat template."""
    core = Tokenizer(models.BPE())
    core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=list(SPECIAL), initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator([f"{word} {word}" for word in [*words, "New", "St", "Z"]], trainer)
    template = "{% for m in messages %}<s>{{ m.role }}\n{{ m.content }}</s>\n{% endfor %}"
    template += "{% if add_generation_prompt %}<s>assistant\n{% endif %}"
    return PreTrainedTokenizerFast(
        tokenizer_object=core, bos_token="<s>", eos_token="</s>", chat_template=template
    )


def tiny_model(family="llama", vocabulary=32, context=512, seed=0, **settings):
    """Weights are large enough that attention is far from uniform. `context` counts tokens."""
    defaults = {
        "vocab_size": vocabulary,
        "hidden_size": 32,
        "intermediate_size": 48,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": context,
        "initializer_range": 0.25,
        "pad_token_id": None,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    quirks = QUIRKS.get(family, {"num_key_value_heads": 2})
    config = AutoConfig.for_model(family, **(defaults | quirks | settings))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return AutoModelForCausalLM.from_config(config, attn_implementation="eager").eval()


def save_tiny_model(folder, words, context=512, family="llama", seed=0, **settings):
    """A folder that `models` accepts. Its walks can have `context` − 1 words, after the BOS."""
    tokenizer = tiny_tokenizer(words)
    tiny_model(family, len(tokenizer), context, seed, **settings).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder

"""Checks that a checkpoint's weights and its config.json describe the same language model.

transformers fills missing weights at random and drops those that it has no place for, with only a
line in its log. Either way, another model would be measured than the one that was saved.
"""

import re
from collections.abc import Collection
from typing import Any

from attention_spectra.core.errors import InputError, listed, notice
from attention_spectra.llm.engine.anatomy import decoder_of, stack_of

# Older checkpoints store constants that transformers now computes: causal masks, rotary
# frequencies and sinusoidal positions. Some training libraries also store their own state.
CONSTANTS = re.compile(
    r"\.(self_)?(attn|attention)\.(bias|masked_bias|causal_mask)$"
    r"|\.(inv_freq|position_ids|_float_tensor|version|_extra_state)$"
)


def check_none_missing(name: str, missing_keys: Collection[str]) -> None:
    """Refuse the model called `name` if its checkpoint lacks any weights."""
    if missing_keys:
        raise InputError(
            f"the model {name} has no weights for {listed(sorted(missing_keys), 3)}: "
            "give a complete causal language model"
        )


def check_none_dropped(
    name: str, model: Any, unexpected_keys: Collection[str], multimodal: bool
) -> None:
    """Refuse a checkpoint with weights of the language model that `model` has no place for.

    Weights that play no part in predicting the next token may be dropped: constants, further
    heads, and the image and audio parts of a `multimodal` checkpoint.
    """
    used, unused = _language_model_prefixes(model, multimodal), _multi_token_prefixes(model)
    dropped = [
        key
        for key in sorted(unexpected_keys)
        if key.startswith(used) and not key.startswith(unused) and not CONSTANTS.search(key)
    ]
    if not dropped:
        return
    problem = f"the model {name} has weights for which its config.json has no place"
    if hasattr(model.config, "quantization_config"):
        # Quantisers save tensors that transformers does not need, such as scales of activations.
        notice(f"{problem}, and is measured without them: {listed(dropped, 3)}")
        return
    raise InputError(
        f"{problem} ({listed(dropped, 3)}): give it the config.json that it was trained with"
    )


def _language_model_prefixes(model: Any, multimodal: bool) -> tuple[str, ...]:
    """How the keys of the decoder's and the output head's weights begin."""
    paths = {module: path for path, module in model.named_modules()}
    decoder = decoder_of(model)
    # In a multimodal checkpoint, the image and audio parts may share the decoder's prefix.
    modules = list(decoder.children())
    if not multimodal:
        modules.append(decoder)
    prefixes = [f"{paths[module]}." for module in (*modules, model.get_output_embeddings())]
    # A checkpoint that was saved without its head, as GPT-2's, lacks the first part of each key.
    base_prefix = f"{model.base_model_prefix}."
    shortened = [prefix.removeprefix(base_prefix) for prefix in prefixes if prefix != base_prefix]
    return (*prefixes, *shortened)


def _multi_token_prefixes(model: Any) -> tuple[str, ...]:
    """How the keys begin of the extra blocks with which DeepSeek and others predict far ahead."""
    stack = stack_of(model)
    path = next(path for path, module in model.named_modules() if module is stack)
    count = getattr(model.config.get_text_config(), "num_nextn_predict_layers", None) or 0
    return tuple(f"{path}.{len(stack) + extra}." for extra in range(count))

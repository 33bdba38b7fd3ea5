"""Finds the parts of a transformers model, whatever its family calls them, and checks the model.

The *decoder* is the model without its head. Its *stack* is the list of its blocks.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from attention_spectra.core.errors import InputError

# The test suite compares these with eager attention. Any other family is compared when it runs.
TESTED_FAMILIES = {"gemma2", "gpt2", "gpt_neox", "llama", "mistral", "qwen3", "smollm3"}
CONTEXT_NAMES = ("max_position_embeddings", "max_seq_len", "max_target_positions")
PROJECTION_NAMES = ("o_proj", "c_proj", "dense", "out_proj")
UNSTATED_CONTEXT = 2**17


def unmeasurable(config: Any, reason: str) -> InputError:
    """The error for a model that the probe cannot measure. `reason` follows the word "because"."""
    name = f"the model {config.name_or_path}" if config.name_or_path else "this model"
    return InputError(
        f"{name} (architecture {config.model_type}) cannot be measured, because {reason}: "
        "choose another, or compute its states yourself and pass them as activations"
    )


def context_tokens(config: Any) -> int:
    """The most tokens that the model can read."""
    text = config.get_text_config()
    stated = next(filter(None, (getattr(text, name, None) for name in CONTEXT_NAMES)), 0)
    if stated <= 0:
        return UNSTATED_CONTEXT
    # Those who stretch a context by these kinds of RoPE scaling often leave the old length stated.
    rope = getattr(text, "rope_parameters", None) or {}
    if rope.get("rope_type") not in ("linear", "dynamic", "yarn"):
        return stated
    original = rope.get("original_max_position_embeddings") or stated
    return max(stated, int(original * (rope.get("factor") or 1)))


def input_device(model: Any) -> torch.device:
    """The device on which the model expects its token ids."""
    weight = model.get_input_embeddings().weight
    return torch.device("cpu") if weight.is_meta else weight.device  # meta: offloaded


def decoder_of(model: Any) -> Any:
    """The innermost model around the word embeddings. `get_decoder` misses it in some families."""
    embeddings = model.get_input_embeddings()
    models = [part for part in model.modules() if isinstance(part, PreTrainedModel)]
    return next((part for part in reversed(models) if embeddings in part.modules()), model)


def stack_of(model: Any) -> nn.ModuleList:
    """The model's blocks: the decoder's outermost list of modules that has most weights."""
    lists = [
        (name.count("."), module)
        for name, module in decoder_of(model).named_modules()
        if isinstance(module, nn.ModuleList) and any(any(item.children()) for item in module)
    ]
    if not lists:
        raise unmeasurable(model.config, "it has no stack of blocks")
    least_depth = min(depth for depth, _ in lists)
    outermost = [module for depth, module in lists if depth == least_depth]
    stack = max(outermost, key=lambda module: sum(w.numel() for w in module.parameters()))
    if sum(len(module) == len(stack) for module in outermost) > 1:
        raise unmeasurable(model.config, "its blocks are not in one stack")
    return stack


def blocks_of(model: Any) -> list[nn.Module]:
    """The blocks that run. Most families stop at the config's number, even if there are more."""
    text = model.config.get_text_config()
    count = getattr(text, "decoder_layers", None) or getattr(text, "num_hidden_layers", None)
    return list(stack_of(model))[:count]


def token_streams(config: Any, states: Tensor) -> Tensor:
    """View the states that blocks pass on as (walk, token, residual stream, dimension).

    Most families have one stream. Of Gemma 3n's, only the one that its blocks work on is taken.
    """
    text = config.get_text_config()
    if (active := getattr(text, "altup_active_idx", None)) is not None:
        states = states[active]
    if states.ndim not in (3, 4) or states.shape[-1] % text.hidden_size:
        raise unmeasurable(config, "its blocks do not keep one state per token")
    return states.unflatten(2, (-1, text.hidden_size)) if states.ndim == 3 else states


def attention_of(block: nn.Module) -> nn.Module | None:
    """The block's attention module, found by the name of its class."""
    kinds = ((part, type(part).__name__) for part in block.modules() if part is not block)
    return next((part for part, kind in kinds if "Attention" in kind and "Layer" not in kind), None)


def projection_of(block: nn.Module) -> nn.Module | None:
    """The block's output projection: the linear map that joins its heads' outputs."""
    parts = attention.named_modules() if (attention := attention_of(block)) else ()
    return next((part for name, part in parts if name.rpartition(".")[2] in PROJECTION_NAMES), None)


def check_causal(config: Any) -> None:
    """Refuse a model whose config shows that its tokens see later ones."""
    text = config.get_text_config()
    if getattr(config, "is_encoder_decoder", False):
        raise unmeasurable(config, "it is an encoder-decoder, not a causal language model")
    masked = any(name.endswith("ForMaskedLM") for name in config.architectures or ())
    both_ways = getattr(text, "use_bidirectional_attention", None) in (True, "all")
    if masked or both_ways or not getattr(text, "is_causal", True):
        raise unmeasurable(config, "it is not a causal language model")


def check_measurable(model: Any) -> None:
    """Refuse what can be refused without weights, so the model may be on the meta device."""
    config = model.config
    check_causal(config)
    if model.get_output_embeddings() is None:
        raise unmeasurable(config, "it has no language-model head (see AutoModelForCausalLM)")
    # Encoders such as BERT have a class for causal use too, but do not mask by default.
    parts = (part for block in blocks_of(model) for part in block.modules())
    causal = {part.is_causal for part in parts if hasattr(part, "is_causal")}
    if causal == {False} and getattr(config, "is_decoder", None) is False:
        raise unmeasurable(config, "it is not a causal language model")


def uses_interface(model: Any) -> bool:
    """Whether another attention function can be put in place of the model's own."""
    return bool(decoder_of(model)._can_set_attn_implementation())


def _without_triton(device: torch.device) -> AbstractContextManager[Any]:
    """Turn off PyTorch's own Triton kernels, which need a C compiler (pytorch#196977)."""
    if device.type == "cuda":
        backends: Any = torch.backends.python_native  # its attributes are made on demand
        return backends.triton.disabled()
    return nullcontext()


@contextmanager
def evaluating(model: Any, attention: str | None = None) -> Iterator[None]:
    """Run uncompiled, without dropout and with the named attention function, then put all back."""
    config = decoder_of(model).config
    before = config._attn_implementation
    modes = [(module, module.training) for module in model.modules()]
    try:
        config._attn_implementation = attention or before
        model.eval()
        # Compiled code would skip our hooks.
        with torch.compiler.set_stance("force_eager"), _without_triton(input_device(model)):
            yield
    finally:
        config._attn_implementation = before
        for module, training in modes:
            module.training = training

"""Checks a model that the user has loaded in Python, and takes it out of any wrapper."""

from typing import Any

from torch import nn
from transformers import PreTrainedModel

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.engine.anatomy import (
    blocks_of,
    check_measurable,
    context_tokens,
    input_device,
)
from attention_spectra.llm.models.adapters import check_in_layers
from attention_spectra.llm.models.placement import choose_dtype
from attention_spectra.llm.models.source import measurable_heads
from attention_spectra.llm.text.tokens import opening_tokens

# The wrappers of torch.compile and DataParallel, which do not change what a model computes.
TRANSPARENT_WRAPPERS = ("torch._dynamo.", "torch.nn.parallel.")


def checked_model(model: Any, tokenizer: Any, device: str, dtype: str) -> Any:
    """Return the transformers model inside `model`, or refuse it if it cannot be measured.

    A loaded model is never moved or cast, so `device` and `dtype` must be `auto` or match it.
    """
    model = _unwrap(model)
    if not callable(tokenizer):
        raise InputError("tokenizer: a loaded model needs its loaded tokenizer, as tokenizer=")
    check_measurable(model)
    _check_has_weights(model)
    actual = input_device(model)
    requested = actual if device == "auto" else choose_device(device)
    if requested.type != actual.type or requested.index not in (None, actual.index):
        raise InputError(f"device: the loaded model is on {actual}: move it, or leave device out")
    if dtype != "auto" and choose_dtype(dtype, actual, stored_dtype=None) != model.dtype:
        raise InputError(f"dtype: the loaded model is in {model.dtype}: cast it, or leave it out")
    return model


def describe_loaded(name: str, model: Any, tokenizer: Any) -> ModelSource:
    """Describe a model that `checked_model` has accepted. It has no files, and so no commits."""
    opening_length = len(opening_tokens(tokenizer))
    return ModelSource(
        name=name,
        commit=None,
        tokenizer=name,
        tokenizer_commit=None,
        context=context_tokens(model.config) - opening_length,
        blocks=len(blocks_of(model)),
        heads=measurable_heads(model),
        hidden_size=model.config.get_text_config().hidden_size,
        parameters=model.num_parameters(),
        opening_length=opening_length,
    )


def _unwrap(wrapped: Any) -> Any:
    """Find the language model among the submodules of a wrapper, such as peft's or DataParallel."""
    modules: list[Any] = list(wrapped.modules()) if isinstance(wrapped, nn.Module) else []
    models = [module for module in modules if isinstance(module, PreTrainedModel)]
    nested = {module for model in models for module in model.modules() if module is not model}
    outermost = [model for model in models if model not in nested]
    if not outermost:
        raise InputError("model: give a hub id, a folder, or a model loaded by transformers")
    with_head = [model for model in outermost if model.get_output_embeddings() is not None]
    if len(with_head) > 1:
        raise InputError(
            f"model: this {type(wrapped).__name__} holds {len(with_head)} language models: give one"
        )
    model = with_head[0] if with_head else outermost[0]
    for module in modules:
        if module is not model and model in module.modules():
            _check_wrapper(module)
    return model


def _check_wrapper(wrapper: Any) -> None:
    """The wrapper's `forward` will not run, so refuse or give a notice if that may matter."""
    kind = type(wrapper)
    if kind.__module__.startswith("peft."):
        for name in wrapper.active_adapters:
            check_in_layers(vars(wrapper.peft_config[name]), repr(name))
    elif not kind.__module__.startswith(TRANSPARENT_WRAPPERS):
        notice(f"the model in this {kind.__name__} is measured without that wrapper's forward")


def _check_has_weights(model: Any) -> None:
    """Refuse weights on the meta device, unless accelerate has offloaded them and restores them."""
    hooked_modules = (module for module in model.modules() if hasattr(module, "_hf_hook"))
    offloaded = {weight for module in hooked_modules for weight in module.parameters()}
    for name, weight in model.named_parameters():
        if weight.is_meta and weight not in offloaded:
            raise InputError(
                f"model: its weights `{name}` are on the meta device, which holds no numbers: "
                "load it with from_pretrained, or give its hub id or folder"
            )

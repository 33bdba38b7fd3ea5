"""A model that the user has loaded: whether it can be measured as it is."""

from typing import Any

from torch import nn
from transformers import PreTrainedModel

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError, notice
from attention_spectra.llm.engine.anatomy import check_measurable, input_device
from attention_spectra.llm.models.adapters import check_in_layers
from attention_spectra.llm.models.loading import choose_dtype


def checked_model(model: Any, tokenizer: Any, device: str, dtype: str) -> Any:
    """The model to measure, out of any wrapper."""
    model = _unwrapped(model)
    if not callable(tokenizer):
        raise InputError("tokenizer: a loaded model needs its loaded tokenizer, as tokenizer=")
    check_measurable(model)
    _check_has_weights(model)
    found = input_device(model)
    wanted = found if device == "auto" else choose_device(device)
    if wanted.type != found.type or wanted.index not in (None, found.index):
        raise InputError(f"device: the loaded model is on {found}: move it, or leave device out")
    if dtype != "auto" and choose_dtype(dtype, found) != model.dtype:
        raise InputError(f"dtype: the loaded model is in {model.dtype}: cast it, or leave it out")
    return model


def _unwrapped(given: Any) -> Any:
    """peft's wrapper, torch.compile's and DataParallel each hold the model as a part."""
    parts: list[Any] = list(given.modules()) if isinstance(given, nn.Module) else []
    models = [part for part in parts if isinstance(part, PreTrainedModel)]
    inner = {part for model in models for part in model.modules() if part is not model}
    outermost = [model for model in models if model not in inner]
    speaking = [model for model in outermost if model.get_output_embeddings() is not None]
    if not outermost:
        raise InputError("model: give a hub id, a folder, or a model loaded by transformers")
    if len(speaking) > 1:
        raise InputError(
            f"model: this {type(given).__name__} holds {len(speaking)} language models: give one"
        )
    model = (speaking or outermost)[0]
    for wrapper in (part for part in parts if part is not model and model in part.modules()):
        kind = type(wrapper)
        if kind.__module__.startswith("peft."):
            for name in wrapper.active_adapters:
                check_in_layers(vars(wrapper.peft_config[name]), repr(name))
        elif not kind.__module__.startswith(("torch._dynamo.", "torch.nn.parallel.")):
            notice(f"the model in this {kind.__name__} is measured without that wrapper's forward")
    return model


def _check_has_weights(model: Any) -> None:
    """Weights that accelerate has offloaded are on the meta device too, but come back to run."""
    hooked = (part for part in model.modules() if hasattr(part, "_hf_hook"))
    offloaded = {weight for part in hooked for weight in part.parameters()}
    for name, weight in model.named_parameters():
        if weight.is_meta and weight not in offloaded:
            raise InputError(
                f"model: its weights `{name}` are on the meta device, which holds no numbers: "
                "load it with from_pretrained, or give its hub id or folder"
            )

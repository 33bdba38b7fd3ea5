"""Streams a model that does not fit in memory: its blocks' weights come in only for their turn.

The probe makes one forward pass, so it needs each weight once. accelerate does the moving. It reads
the checkpoint's own files, so nothing is written to disk. This module says where each part goes,
and which models cannot be streamed.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode
from transformers.conversion_mapping import get_model_conversion_mapping
from transformers.core_model_loading import WeightConverter

from attention_spectra.core.errors import InputError
from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.engine.anatomy import input_device, stack_of
from attention_spectra.llm.models import hub
from attention_spectra.llm.models.files import weight_files


def streamed_parameters(skeleton: Any) -> int:
    """The most weights that are on the device at once: one block, and all outside the blocks."""
    blocks = [_count_parameters(block) for block in stack_of(skeleton)]
    return _count_parameters(skeleton) - sum(blocks) + max(blocks)


def _count_parameters(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


def streaming_device_map(skeleton: Any, device: str | int, blocks_wait_on: str) -> dict[str, Any]:
    """The `device_map` in which the blocks wait on "disk" or "cpu", and the rest is on `device`."""
    stack = stack_of(skeleton)
    stack_path = next(path for path, module in skeleton.named_modules() if module is stack)
    device_map: dict[str, Any] = {stack_path: blocks_wait_on}
    # accelerate allows no entry that encloses another, so the stack's siblings are named, then
    # its parent's, and so on.
    parent, prefix = skeleton, ""
    for step in stack_path.split("."):
        siblings = [
            *parent.named_children(),
            *parent.named_parameters(recurse=False),
            *parent.named_buffers(recurse=False),
        ]
        device_map |= {prefix + name: device for name, _ in siblings if name != step}
        parent, prefix = parent.get_submodule(step), f"{prefix}{step}."
    return device_map


def why_not_from_files(source: ModelSource, skeleton: Any) -> str:
    """Why the blocks' weights cannot be read from the checkpoint as they are needed, or ""."""
    if any(isinstance(rule, WeightConverter) for rule in get_model_conversion_mapping(skeleton)):
        return "transformers rearranges its weights on loading, as for most mixtures of experts"
    name, commit = source.name, source.commit
    if source.base:
        name, commit = source.base, source.base_commit
    if commit:
        files = hub.model_files(name, commit)
    else:
        files = [file.name for file in weight_files(Path(name).expanduser())]
    if not any(file.endswith(".safetensors") for file in files):
        return "its weights are not in safetensors files, as `save_pretrained` writes them"
    return ""


def is_streamed(model: Any) -> bool:
    return any(weight.is_meta for weight in model.parameters())


class _RefuseAbsentWeights(TorchFunctionMode):
    """PyTorch may return arbitrary numbers if one operand is on the meta device."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        operands = [each for each in (*args, *(kwargs or {}).values()) if isinstance(each, Tensor)]
        if len({operand.is_meta for operand in operands}) > 1:
            raise LookupError(func.__name__)
        return func(*args, **(kwargs or {}))


@torch.no_grad()
def check_streams(model: Any, name: str) -> None:
    """Refuse a model that uses a module's weights without calling it, and so bringing them in."""
    try:
        with _RefuseAbsentWeights():
            model(torch.zeros(1, 2, dtype=torch.long, device=input_device(model)), use_cache=False)
    except (LookupError, NotImplementedError) as error:
        raise InputError(
            f"the model {name} cannot be streamed, as it uses weights outside their own modules: "
            "give it the memory to be held whole, or merge its adapter if it has one"
        ) from error

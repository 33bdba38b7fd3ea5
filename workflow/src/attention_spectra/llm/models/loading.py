"""Loads the tokenizer and the weights of a model that `resolve_model` has found and checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from logging import ERROR, getLogger
from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging

from attention_spectra.core.device import is_out_of_memory
from attention_spectra.core.errors import InputError, first_line, listed
from attention_spectra.llm.models import hub
from attention_spectra.llm.models.building import LOCAL, Blueprint, blueprint, require
from attention_spectra.llm.models.placement import (
    FREE_A_GPU,
    Placement,
    fitting_device,
    place,
    too_large,
)
from attention_spectra.llm.models.source import (
    ModelSource,
    download_weights,
    local_folder,
)
from attention_spectra.llm.models.streaming import check_streams
from attention_spectra.llm.models.tokenizer import read_tokenizer
from attention_spectra.llm.models.weight_checks import check_none_dropped, check_none_missing


def load_tokenizer(source: ModelSource) -> Any:
    """Load the model's tokenizer. An adapter that was saved without one uses its base model's."""
    name, commit = source.tokenizer, source.tokenizer_commit
    if commit:
        folder = hub.tokenizer_folder(name, commit, source.tokenizer_files)
    else:
        folder = Path(name).expanduser()
    if source.base and not any((folder / file).is_file() for file in hub.VOCABULARY_FILES):
        name, folder = source.base, Path(source.base).expanduser()
    return read_tokenizer(name, folder)


def load_model(
    source: ModelSource, device: str = "auto", dtype: str = "auto", memory: float | None = None
) -> Any:
    """Download the model's weights if need be, and load them in evaluation mode.

    The device `cuda` may spread the model over all visible GPUs, and `cuda:N` uses only that one.
    Weights that exceed the free memory, or `memory` gigabytes, are streamed.
    """
    chosen_device = fitting_device(source, device, dtype, memory)
    if source.adapted:
        require("peft", source.name)
    folder = download_weights(source)
    base_folder = local_folder(source.base, source.base_commit) if source.base else folder
    plan = blueprint(source.base or source.name, base_folder)
    placement = place(source, plan.skeleton, chosen_device, dtype, device == "auto", memory)
    try:
        with _quietly():
            model, report = type(plan.skeleton).from_pretrained(
                base_folder,
                dtype=placement.dtype,
                device_map=placement.device_map,
                max_memory=placement.max_memory,
                output_loading_info=True,
                use_kernels=False,  # on a GPU, transformers would download code from the hub
                **plan.options,
                **LOCAL,
            )
            missing_keys = set(report["missing_keys"])
            if source.base:
                missing_keys |= _apply_adapter(model, folder, placement)
    except Exception as error:  # each weight format has its own errors
        raise _explain_failure(error, source, folder, plan, placement) from error
    check_none_missing(source.name, missing_keys)
    check_none_dropped(source.name, model, report["unexpected_keys"], plan.multimodal)
    model.config.name_or_path = source.name
    if placement.streams:
        check_streams(model.eval(), source.name)
    elif placement.device.type == "cuda" and _is_partly_on_the_cpu(model):
        raise too_large(source, placement.dtype, "the GPUs have free")
    elif placement.device.type == "mps":
        model = model.to(placement.device)
    return model.eval()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the progress bars, and accelerate's warning on offloading, which `place` announces."""
    were_enabled = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    offloading_log = getLogger("accelerate.big_modeling")
    level = offloading_log.level
    offloading_log.setLevel(ERROR)
    try:
        yield
    finally:
        offloading_log.setLevel(level)
        if were_enabled:
            logging.enable_progress_bar()


def _apply_adapter(model: Any, folder: Path, placement: Placement) -> set[str]:
    """Load the PEFT adapter in `folder` into `model`, and return the keys of weights it lacks."""
    from peft import load_peft_weights

    # An adapter that was trained with added tokens includes a larger embedding matrix.
    embeddings = model.get_input_embeddings()
    path = next(path for path, module in model.named_modules() if module is embeddings)
    for key, weight in load_peft_weights(str(folder), "cpu").items():
        is_embedding = key.replace(".base_layer", "").endswith(f"{path}.weight")
        if is_embedding and len(weight) != len(embeddings.weight):
            model.resize_token_embeddings(len(weight), mean_resizing=False)
    if placement.streams:  # the adapter's weights are few, and stay on the device
        model.hf_device_map = {"": placement.device}
    report = model.load_adapter(str(folder))
    # peft saves a resized embedding twice, so its second copy is no fault.
    if unused := sorted(key for key in report.unexpected_keys if "modules_to_save" not in key):
        raise LookupError(f"the base has no place for {listed(unused, 1)}")
    return set(report.missing_keys)


def _explain_failure(
    error: Exception, source: ModelSource, folder: Path, plan: Blueprint, placement: Placement
) -> InputError:
    """Turn an error from loading into one line that blames the device or the weights."""
    if is_out_of_memory(error):
        return too_large(source, placement.dtype, f"{placement.device} has free")
    if isinstance(error, torch.AcceleratorError) or "CUDA error" in str(error):
        return InputError(
            f"device: {placement.device} failed while {source.name} was being loaded "
            f"({first_line(error)}): {FREE_A_GPU}"
        )
    if source.adapted:
        advice = "check that the adapter was made for this base model"
    elif hasattr(plan.skeleton.config, "quantization_config"):
        advice = "check that their quantiser runs on this device"
    else:
        advice = "download or save them again"
    return InputError(f"the weights in {folder} cannot be loaded ({first_line(error)}): {advice}")


def _is_partly_on_the_cpu(model: Any) -> bool:
    """transformers only sets `hf_device_map` if the model is on more than one device."""
    if hasattr(model, "hf_device_map"):
        return any(device in ("cpu", "disk") for device in model.hf_device_map.values())
    return model.device.type == "cpu"

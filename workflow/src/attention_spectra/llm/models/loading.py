"""A resolved model's tokenizer and weights, read from local files."""

from pathlib import Path
from typing import Any

import torch
from transformers.utils import logging

from attention_spectra.core.device import choose_device, cuda_problem
from attention_spectra.core.errors import InputError, first_line, listed, notice
from attention_spectra.core.hardware import listed_cards, memory_bytes
from attention_spectra.llm.models import hub
from attention_spectra.llm.models.building import LOCAL, blueprint, require
from attention_spectra.llm.models.source import (
    ModelSource,
    download_weights,
    local_folder,
)
from attention_spectra.llm.models.tokenizer import read_tokenizer

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
LARGE_FOR_A_CPU = 3e9  # parameters


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 on a CUDA card that computes in it, and float32 everywhere else."""
    if name == "auto":
        native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
        return torch.bfloat16 if native else torch.float32
    if name not in DTYPES:
        raise InputError(f"dtype: {name!r} is not one of auto, {', '.join(DTYPES)}")
    return DTYPES[name]


def load_tokenizer(source: ModelSource) -> Any:
    name, commit = source.tokenizer, source.tokenizer_commit
    folder = (
        hub.tokenizer_folder(name, commit, source.tokenizer_files)
        if commit
        else Path(name).expanduser()
    )
    if source.base and not any((folder / file).is_file() for file in hub.VOCABULARY_FILES):
        name, folder = source.base, Path(source.base).expanduser()
    return read_tokenizer(name, folder)


def load_model(source: ModelSource, device: str = "auto", dtype: str = "auto") -> Any:
    """The model, ready to evaluate. `cuda` spreads it over all visible cards, `cuda:N` uses one."""
    chosen, precision = fitting_device(source, device, dtype)
    if source.adapted:
        require("peft", source.name)
    folder = download_weights(source)
    weights = local_folder(source.base, source.base_commit) if source.base else folder
    planned = blueprint(source.base or source.name, weights)
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        model, report = type(planned.skeleton).from_pretrained(
            weights,
            dtype=precision,
            output_loading_info=True,
            use_kernels=False,  # on a card, transformers would fetch code from the hub
            device_map=_device_map(chosen),
            **planned.options,
            **LOCAL,
        )
        missing = {*report["missing_keys"], *(_adapt(model, folder) if source.base else ())}
    except torch.OutOfMemoryError:
        raise _too_large(source, precision, f"{chosen} has free") from None
    except Exception as error:  # each weight format has its own errors
        problem = first_line(error)
        advice = "fetch or save them again"
        if source.adapted:
            advice = "check that the adapter was made for this base model"
        elif hasattr(planned.skeleton.config, "quantization_config"):
            advice = "check that their quantiser runs on this device"
        raise InputError(
            f"the weights in {folder} cannot be loaded ({problem}): {advice}"
        ) from error
    finally:
        if bars:
            logging.enable_progress_bar()
    # transformers would fill these at random, and only warn.
    if missing:
        raise InputError(
            f"the model {source.name} has no weights for {listed(sorted(missing), 3)}: "
            "give a complete causal language model"
        )
    if {"cpu", "disk"} & set(getattr(model, "hf_device_map", {}).values()) and _spreads(chosen):
        raise _too_large(source, precision, "the cards have free")
    model.config.name_or_path = source.name
    return (model.to(chosen) if chosen.type == "mps" else model).eval()


def _adapt(model: Any, folder: Path) -> set[str]:
    """Gives the weights that the adapter lacks. One that was trained with added tokens has them."""
    from peft import load_peft_weights

    embeddings = model.get_input_embeddings()
    name = next(name for name, part in model.named_modules() if part is embeddings)
    for key, weight in load_peft_weights(str(folder), "cpu").items():
        whole = key.replace(".base_layer", "").endswith(f"{name}.weight")
        if whole and len(weight) != len(embeddings.weight):
            model.resize_token_embeddings(len(weight), mean_resizing=False)
    report = model.load_adapter(str(folder))
    # peft saves a resized embedding twice.
    if unused := sorted(key for key in report.unexpected_keys if "modules_to_save" not in key):
        raise LookupError(f"the base has no place for {listed(unused, 1)}")
    return set(report.missing_keys)


def fitting_device(
    source: ModelSource, asked: str, precision: str
) -> tuple[torch.device, torch.dtype]:
    """Refuses a model that the device cannot hold, or that would crawl on a CPU beside a card."""
    device = choose_device(asked)
    dtype = choose_dtype(precision, device)
    if device.type == "cuda":
        cards = range(torch.cuda.device_count()) if device.index is None else [device.index]
        room = sum(torch.cuda.get_device_properties(card).total_memory for card in cards)
    else:
        room = memory_bytes()
    if _weight_bytes(source, dtype) > room:
        raise _too_large(source, dtype, f"the {room / 1e9:.1f} GB that {device} has")
    if asked == "auto" and device.type == "cpu" and source.parameters > LARGE_FOR_A_CPU:
        slow = f"{source.name} has {source.parameters / 1e9:.1f} billion parameters"
        if listed_cards():
            raise InputError(f"device: {slow}, and would run on the CPU, as {cuda_problem()}")
        notice(f"{slow} and runs on the CPU, as no card is visible: expect hours")
    return device, dtype


def _weight_bytes(source: ModelSource, dtype: torch.dtype) -> float:
    return source.parameters * (source.bits / 8 or dtype.itemsize)


def _too_large(source: ModelSource, dtype: torch.dtype, room: str) -> InputError:
    halve = "probe.dtype=bfloat16, " if dtype.itemsize > 2 and not source.bits else ""
    return InputError(
        f"the model {source.name} needs {_weight_bytes(source, dtype) / 1e9:.1f} GB for its "
        f"weights, more than {room}: use {halve}more or larger cards, or a smaller model"
    )


def _spreads(device: torch.device) -> bool:
    return device.type == "cuda" and device.index is None and torch.cuda.device_count() > 1


def _device_map(device: torch.device) -> Any:
    if _spreads(device):
        return "auto"
    # Converting weights on their way to Apple's GPU crashes or hangs (transformers#48029).
    return {"": "cpu" if device.type == "mps" else device}

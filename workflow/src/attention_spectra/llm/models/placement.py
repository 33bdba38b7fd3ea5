"""Decides on which devices a language model's weights go, in which precision, and if streamed.

`fitting_device` needs no weights and looks at total memory, so a model that can never run is
refused before it is downloaded. `place` runs just before loading, and looks at free memory. Both
take the setting `memory`: the most gigabytes that weights may take on a device, or None.
"""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import torch

from attention_spectra.core.device import choose_device, cuda_problem
from attention_spectra.core.errors import InputError, first_line, notice
from attention_spectra.core.hardware import free_memory_bytes, listed_gpus, memory_bytes
from attention_spectra.core.speeds import GPU_FLOPS, WEIGHTS_SHARE, cpu_flops, streaming_seconds
from attention_spectra.graphs.vocabulary import PAPER_LENGTH
from attention_spectra.llm.engine.anatomy import blocks_of
from attention_spectra.llm.models.building import blueprint
from attention_spectra.llm.models.precision import checkpoint_dtype, checkpoint_folder
from attention_spectra.llm.models.source import ModelSource
from attention_spectra.llm.models.streaming import (
    streamed_parameters,
    streaming_device_map,
    why_not_from_files,
)

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
LARGE_FOR_A_CPU = 3e9  # parameters
AMPERE = 8  # the first major compute capability with bfloat16 and flash attention
FREE_A_GPU = "stop the other programs on the GPU (nvidia-smi lists them), or wait for them"


@dataclass(frozen=True)
class Placement:
    """Where a model will run. `dtype`, `device_map` and `max_memory` are for `from_pretrained`."""

    device: torch.device
    dtype: torch.dtype
    device_map: Any
    max_memory: dict[int | str, int] | None = None
    streams: bool = False


def choose_dtype(setting: str, device: torch.device, stored_dtype: str | None) -> torch.dtype:
    """Resolve the `dtype` setting for a checkpoint whose weights are in `stored_dtype`.

    `auto` keeps the checkpoint's precision on a CUDA GPU from Ampere on, and is float32 elsewhere.
    """
    if setting in DTYPES:
        return DTYPES[setting]
    if setting != "auto":
        raise InputError(f"dtype: {setting!r} is not one of auto, {', '.join(DTYPES)}")
    if device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= AMPERE:
        return DTYPES[stored_dtype or "float32"]
    return torch.float32


def fitting_device(
    source: ModelSource, device_setting: str, dtype_setting: str, memory: float | None = None
) -> torch.device:
    """Resolve the `device` setting, and refuse a model that neither fits nor can be streamed.

    A large model is also refused if `auto` chose the CPU because PyTorch cannot use the GPU.
    """
    device = choose_device(device_setting)
    # Before the download, the stored precision may be unknown. Then assume the smallest.
    stored_dtype = checkpoint_dtype(asdict(source)) or "bfloat16"
    dtype = choose_dtype(dtype_setting, device, stored_dtype)
    if device.type == "cuda":
        totals = [torch.cuda.get_device_properties(gpu).total_memory for gpu in _gpus(device)]
    else:
        totals = [int(WEIGHTS_SHARE * memory_bytes())]
    rooms = [_within(memory, total) for total in totals]
    if _weight_bytes(source, dtype) > sum(rooms) and (folder := checkpoint_folder(asdict(source))):
        skeleton = blueprint(source.base or source.name, folder).skeleton
        _streamed(source, skeleton, device, dtype, max(rooms))  # for its refusals
    if device_setting == "auto" and device.type == "cpu" and source.parameters > LARGE_FOR_A_CPU:
        size = f"{source.name} has {source.parameters / 1e9:.1f} billion parameters"
        if listed_gpus():
            raise InputError(f"device: {size}, and would run on the CPU, as {cuda_problem()}")
        notice(f"{size} and runs on the CPU, as no GPU is visible: a walk takes minutes")
    return device


def place(
    source: ModelSource,
    skeleton: Any,
    device: torch.device,
    dtype_setting: str,
    allow_cpu: bool,
    memory: float | None = None,
) -> Placement:
    """Place a downloaded model on `device`. `skeleton` is the same model without weights.

    If the GPUs are too full even to stream it, the model runs on the CPU with a notice where
    `allow_cpu` is set, and is refused otherwise.
    """
    dtype = choose_dtype(dtype_setting, device, checkpoint_dtype(asdict(source)))
    needed = _weight_bytes(source, dtype)
    if device.type != "cuda":
        room = _within(memory, WEIGHTS_SHARE * free_memory_bytes())
        if needed > room:
            return _announced(source, _streamed(source, skeleton, device, dtype, room), room)
        # Apple's GPU gets the weights afterwards, since converting them on their way there
        # crashes or hangs (transformers#48029). A streamed model is loaded without that race.
        return Placement(device, dtype, {"": "cpu"})

    free, summary = _free_memory(device)
    rooms = {gpu: int(_within(memory, free[gpu])) for gpu in free}
    if needed < sum(rooms.values()):
        return _place_on_gpus(skeleton, dtype, needed, rooms)
    problem = f"its weights need {needed / 1e9:.1f} GB, but {summary}"
    if rooms:
        gpu = max(free, key=free.__getitem__)
        try:
            streamed = _streamed(source, skeleton, torch.device("cuda", gpu), dtype, rooms[gpu])
        except InputError as refusal:
            problem += f" ({refusal})"
        else:
            return _announced(source, streamed, rooms[gpu])

    if allow_cpu:
        with suppress(InputError):
            on_cpu = place(source, skeleton, torch.device("cpu"), dtype_setting, False, memory)
            notice(f"{source.name} runs on the CPU, which is far slower, as {problem}")
            return on_cpu
    raise InputError(f"device: {source.name} cannot be loaded now, as {problem}: {FREE_A_GPU}")


def _within(memory: float | None, available: float) -> float:
    return min(available, math.inf if memory is None else memory * 1e9)


def _streamed(
    source: ModelSource, skeleton: Any, device: torch.device, dtype: torch.dtype, room: float
) -> Placement:
    """Stream the blocks through `room` bytes of one device, or raise InputError with the reason."""
    at_once = streamed_parameters(skeleton) * dtype.itemsize
    blocks_wait_on = "disk"
    if hasattr(skeleton.config, "quantization_config"):
        obstacle = "its weights are quantised"
    elif at_once > room:
        obstacle = f"its embeddings and one block take {at_once / 1e9:.2g} GB"
    else:
        obstacle = why_not_from_files(source, skeleton)
        fits_the_host = _weight_bytes(source, dtype) < WEIGHTS_SHARE * free_memory_bytes()
        if obstacle and device.type == "cuda" and fits_the_host:
            obstacle, blocks_wait_on = "", "cpu"
    if obstacle:
        available = f"the {room / 1e9:.2g} GB that they may take on {device}"
        raise too_large(source, dtype, f"{available}, and cannot be streamed, as {obstacle}")
    target = (device.index or 0) if device.type == "cuda" else device.type
    device_map = streaming_device_map(skeleton, target, blocks_wait_on)
    return Placement(device, dtype, device_map, streams=True)


def _announced(source: ModelSource, placement: Placement, room: float) -> Placement:
    """Tell the user that the model is streamed, and how long a walk will take."""
    needed = _weight_bytes(source, placement.dtype)
    flops = GPU_FLOPS if placement.device.type == "cuda" else cpu_flops(torch.get_num_threads())
    seconds = 2 * source.parameters * PAPER_LENGTH / flops + streaming_seconds(needed)
    notice(
        f"{source.name} is streamed block by block, as its weights need {needed / 1e9:.3g} GB and "
        f"may take {room / 1e9:.3g} on {placement.device}: expect about {math.ceil(seconds)} s "
        f"for each walk of {PAPER_LENGTH} words"
    )
    return placement


def too_large(source: ModelSource, dtype: torch.dtype, available: str) -> InputError:
    """The error for weights that need more memory than is `available`, which is a phrase."""
    advice = "more memory, more GPUs, or a smaller model"
    if dtype.itemsize > 2 and not source.bits:
        half = "bfloat16" if checkpoint_dtype(asdict(source)) == "bfloat16" else "float16"
        advice = f"probe.dtype={half}, {advice}"
    return InputError(
        f"the model {source.name} needs {_weight_bytes(source, dtype) / 1e9:.1f} GB for its "
        f"weights, more than {available}: use {advice}"
    )


def _weight_bytes(source: ModelSource, dtype: torch.dtype) -> float:
    bytes_per_weight = source.bits / 8 if source.bits else dtype.itemsize
    return source.parameters * bytes_per_weight


def _gpus(device: torch.device) -> list[int]:
    """The indices of the GPUs that a CUDA device stands for: `cuda` means all visible ones."""
    return list(range(torch.cuda.device_count())) if device.index is None else [device.index]


def _free_memory(device: torch.device) -> tuple[dict[int, int], str]:
    """The free bytes of each GPU that can be used, and a phrase that describes every GPU."""
    free, states = {}, []
    for gpu in _gpus(device):
        try:
            unallocated, _ = torch.cuda.mem_get_info(gpu)
        except RuntimeError as error:  # it is locked by another process, or too full to start
            states.append(f"GPU {gpu} is unavailable ({first_line(error)})")
            continue
        # PyTorch holds on to memory that this process has freed, and can use it again.
        reusable = torch.cuda.memory_reserved(gpu) - torch.cuda.memory_allocated(gpu)
        free[gpu] = unallocated + reusable
        states.append(f"GPU {gpu} has {free[gpu] / 1e9:.1f} GB free")
    return free, " and ".join(states)


def _place_on_gpus(
    skeleton: Any, dtype: torch.dtype, needed: float, free: dict[int, int]
) -> Placement:
    """Share out `needed` bytes so that each GPU in use has as much memory left as the others.

    transformers' own `device_map="auto"` gives each GPU an equal share, which fails when one of
    them is nearly full.
    """
    gpus = sorted(free, key=free.__getitem__, reverse=True)
    while True:
        left_over = (sum(free[gpu] for gpu in gpus) - needed) / len(gpus)
        if len(gpus) == 1 or free[gpus[-1]] > left_over:
            break
        gpus.pop()  # even without any weights, it has less free memory than the others
    if len(gpus) == 1:
        device = torch.device("cuda", gpus[0])
        return Placement(device, dtype, {"": device})

    # transformers fills the GPUs in the order of their indices, and never splits a block. So each
    # may take somewhat more than its share, and the last takes whatever remains.
    parts = [*blocks_of(skeleton), skeleton.get_input_embeddings()]
    largest_part = max(sum(weight.numel() for weight in part.parameters()) for part in parts)
    margin = max(0, left_over - 2 * largest_part * dtype.itemsize)
    max_memory: dict[int | str, int] = {gpu: int(free[gpu] - margin) for gpu in sorted(gpus)}
    max_memory[max(gpus)] = free[max(gpus)]
    max_memory["cpu"] = memory_bytes()  # `load_model` refuses a model that spills over to here
    return Placement(torch.device("cuda"), dtype, "sequential", max_memory)

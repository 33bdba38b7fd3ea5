"""Turns the `device` setting into a PyTorch device, and explains why a GPU cannot be used."""

import re
import warnings

import torch

from attention_spectra.core.errors import InputError, first_line, notice
from attention_spectra.core.hardware import listed_gpus, processor_name

REINSTALL = "let ./run choose PyTorch's build, or see docs/installation.md, GPUs and drivers"


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. `auto` prefers CUDA, then Apple silicon."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:(0|[1-9][0-9]*))?", name):
        raise InputError(f"device: {name!r} is not one of auto, cpu, cuda, cuda:N and mps")
    if name == "mps" and not torch.backends.mps.is_available():
        raise InputError("device: mps needs Apple silicon and macOS 14 or later: name another")
    if name in ("cpu", "mps"):
        return torch.device(name)
    problem = cuda_problem(name)
    if problem is None:
        return torch.device("cuda" if name == "auto" else name)
    if name != "auto":
        raise InputError(f"device: {name} is absent: {problem}")
    if listed_gpus():
        notice(f"running on the CPU, because {problem}")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def cuda_problem(name: str = "cuda") -> str | None:
    """Say why PyTorch cannot run on CUDA and how to fix that, or return None if it can.

    `cuda:N` asks about one GPU, and any other name about all visible GPUs.
    """
    with warnings.catch_warnings(record=True) as caught:  # PyTorch warns if the driver is too old
        warnings.simplefilter("always")
        count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if not count:
        gpus = listed_gpus()
        if not gpus:
            return "no GPU is visible here; run on a machine with one, or on a cluster"
        if not torch.version.cuda:
            return f"this PyTorch was built without CUDA, so cannot use the {gpus[0]}; {REINSTALL}"
        why = f" ({first_line(caught[0].message)})" if caught else ""
        return f"PyTorch for CUDA {torch.version.cuda} cannot start the {gpus[0]}{why}; {REINSTALL}"
    index = name.partition(":")[2]
    if index and int(index) >= count:
        return f"the visible GPUs are numbered 0 to {count - 1}; name one of those"
    indices = [int(index)] if index else range(count)
    for gpu in indices:
        capability = torch.cuda.get_device_capability(gpu)
        if not any(_can_run(capability, target) for target in torch.cuda.get_arch_list()):
            return (
                f"PyTorch for CUDA {torch.version.cuda} has no code for the "
                f"{torch.cuda.get_device_name(gpu)} (compute capability "
                f"{capability[0]}.{capability[1]}); {REINSTALL}"
            )
    return None


def _can_run(capability: tuple[int, int], target: str) -> bool:
    """Whether a GPU of this compute capability can run code that was compiled for `target`.

    Machine code (`sm_80`) runs on later GPUs of the same generation. PTX (`compute_80`) runs on
    all later GPUs.
    """
    parts = re.fullmatch(r"(sm|compute)_(\d+)(\d)[a-z]?", target)
    if parts is None:  # builds for AMD GPUs name their targets differently
        return True
    kind, major, minor = parts[1], int(parts[2]), int(parts[3])
    return (major, minor) <= capability and (kind == "compute" or major == capability[0])


def device_name(device: torch.device) -> str:
    """The hardware's name, as the report shows it."""
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return "Apple GPU" if device.type == "mps" else processor_name()


def is_out_of_memory(error: Exception) -> bool:
    """Whether PyTorch ran out of memory. On a CPU or an Apple GPU, only the message says so."""
    phrases = ("out of memory", "can't allocate memory")
    return isinstance(error, torch.OutOfMemoryError) or any(text in str(error) for text in phrases)

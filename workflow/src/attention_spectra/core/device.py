"""Which processor a computation runs on."""

import re

import torch

from attention_spectra.core.errors import InputError


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu`, `cuda`, `cuda:N` or `mps`. `auto` prefers CUDA, then Apple silicon."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:(0|[1-9][0-9]*))?", name):
        raise InputError(f"device: {name!r} is not one of auto, cpu, cuda, cuda:N and mps")
    if name == "cpu":
        return torch.device("cpu")
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    apple = torch.backends.mps.is_available()
    if name == "auto":
        return torch.device("cuda" if cards else "mps" if apple else "cpu")
    if name == "mps" and not apple:
        raise InputError("device: mps needs Apple silicon, which PyTorch does not see: use auto")
    if name != "mps" and int(name.partition(":")[2] or 0) >= cards:
        build = "" if torch.version.cuda else " (this PyTorch was built without CUDA)"
        raise InputError(
            f"device: {name} is absent, as PyTorch sees {cards} CUDA cards{build}: use auto"
        )
    return torch.device(name)

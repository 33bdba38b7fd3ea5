"""Three ways to make a forward pass faster on a CPU, none of which lowers its precision."""

import ctypes
import platform
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from attention_spectra.core.hardware import processor_name

SMALLEST_ONEDNN_PRODUCT = 2**20  # multiplications; below this, setting up costs more than it saves
M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = 1, -1, -3  # from glibc's malloc.h


@cache
def onednn_is_faster() -> bool:
    """Whether oneDNN beats PyTorch's usual MKL, which leaves AVX-512 unused on AMD processors."""
    return (
        "AMD" in processor_name()
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and torch.backends.mkldnn.is_available()
    )


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, through oneDNN where that is faster. It has no gradient."""
    plain = all(
        type(x) in (Tensor, torch.nn.Parameter) and x.is_cpu and x.dtype == torch.float32
        for x in (input, weight)
    )
    large = weight.ndim == 2 and input.numel() * len(weight) >= SMALLEST_ONEDNN_PRODUCT
    if plain and large and onednn_is_faster():
        return torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return functional.linear(input, weight, bias)


def softmax_in_place(scores: Tensor) -> Tensor:
    """Softmax over the last axis. A CPU overwrites `scores`, which keeps them in its cache."""
    return torch.softmax(scores, -1, out=scores) if scores.is_cpu else scores.softmax(-1)


class _FastLinear(TorchFunctionMode):
    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func is functional.linear:
            return linear(*args, **(kwargs or {}))
        if func is torch.addmm and not kwargs and args[0].shape == args[2].shape[1:]:
            bias, rows, weight = args  # GPT-2's layers
            return linear(rows, weight.T, bias)
        return func(*args, **(kwargs or {}))


def fast_linear_layers(device: torch.device) -> AbstractContextManager[Any]:
    """A context in which linear layers use `linear`. The model itself is not changed."""
    return _FastLinear() if device.type == "cpu" and onednn_is_faster() else nullcontext()


@cache
def reuse_freed_memory() -> None:
    """Stop glibc from returning each layer's arrays to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MXFAST, 0)  # scraps in fast bins would keep freed arrays from merging
        libc.mallopt(M_MMAP_THRESHOLD, 32 * 2**20)  # the most that it accepts
        libc.mallopt(M_TRIM_THRESHOLD, 256 * 2**20)

"""Pretend CUDA GPUs, so that the code for GPUs can be tested on a machine without one.

`pretend_gpus` fakes what the driver and `torch.cuda` report. `computing_on_pretend_gpus` also lets
tensors move to those GPUs: the numbers stay on the CPU, but each storage is labelled with its GPU,
and an operation that mixes devices fails as it would on real ones.
"""

import warnings
from contextlib import contextmanager
from types import SimpleNamespace

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from attention_spectra.core import hardware

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
CPU = torch.device("cpu")
LOCKED = "CUDA error: CUDA-capable device(s) is/are busy or unavailable"


def pretend_gpus(
    monkeypatch,
    count=1,
    capability=(9, 0),
    gigabytes=80,
    build="13.0",
    starts=True,
    apple=False,
    free=None,
):
    """The driver lists `count` GPUs. PyTorch sees them if it has a CUDA `build` that `starts`.

    `free` lists each GPU's free gigabytes, with None for one that another process has locked.
    """
    free = [gigabytes] * count if free is None else free
    count = len(free)

    def is_available():
        if count and build and not starts:
            warnings.warn("The NVIDIA driver on your system is too old", stacklevel=1)
        return bool(count and build and starts)

    def mem_get_info(index):
        if free[index] is None:
            raise torch.AcceleratorError(LOCKED)
        return int(free[index] * 1e9), int(gigabytes * 1e9)

    properties = SimpleNamespace(total_memory=gigabytes * 1e9)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "output_of", lambda *_: "Pretend GPU, 550.54\n" * count)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
    for name, function in {
        "is_available": is_available,
        "device_count": lambda: count,
        "get_arch_list": lambda: CUDA_13,
        "get_device_capability": lambda *_: capability,
        "get_device_name": lambda *_: "Pretend GPU",
        "get_device_properties": lambda *_: properties,
        "mem_get_info": mem_get_info,
        "memory_reserved": lambda *_: 0,
        "memory_allocated": lambda *_: 0,
    }.items():
        monkeypatch.setattr(torch.cuda, name, function)


@contextmanager
def computing_on_pretend_gpus(monkeypatch, **machine):
    """Yield the `LabelledDevices` that is in force. `machine` is as for `pretend_gpus`."""
    from transformers import modeling_utils
    from transformers.integrations import accelerate

    def can_use_flash_attention(call):
        return call.query.dtype != torch.float32

    pretend_gpus(monkeypatch, **machine)
    monkeypatch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")  # a mode holds in one thread only
    monkeypatch.setattr(modeling_utils, "caching_allocator_warmup", lambda *_: None)
    monkeypatch.setattr(accelerate, "accelerate_max_memory", dict)
    monkeypatch.setattr(torch.backends.cuda, "can_use_flash_attention", can_use_flash_attention)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    with LabelledDevices() as mode:
        yield mode


def _device_of(tensor):
    return getattr(tensor.untyped_storage(), "pretend_device", tensor.device)


def _as_device(name):
    if isinstance(name, int):
        return torch.device("cuda", name)
    return torch.device("cuda:0" if str(name) == "cuda" else name)


def _tensors_in(values):
    return [value for value in tree_leaves(values) if isinstance(value, Tensor)]


def _label(result, device):
    if device.type == "cuda":
        for tensor in _tensors_in(list(result) if isinstance(result, tuple) else result):
            tensor.untyped_storage().pretend_device = device
    return result


class LabelledDevices(TorchFunctionMode):
    """Runs every PyTorch call on the CPU, and keeps track of the device that it would be on."""

    # These hand a value to Python, for which a real GPU must first finish its work.
    WAITING = frozenset({"item", "tolist", "equal", "nonzero", "__bool__", "__int__", "__float__"})
    # These may take tensors on different devices.
    ACROSS_DEVICES = frozenset({"copy_", "__set__", "_has_compatible_shallow_copy_type"})

    def __init__(self):
        super().__init__()
        self.waits = 0  # how often the CPU would have waited for a GPU

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if function is torch.device and isinstance(args[0], int):
            return _as_device(args[0])
        if name == "__get__":
            return self._attribute(function, args[0])
        if name in ("to", "cpu", "cuda"):
            return self._move(name, args, kwargs)
        if name in self.ACROSS_DEVICES:
            return function(*args, **kwargs)

        device = self._common_device(name, args, kwargs)
        if kwargs.get("device") is not None:
            device = _as_device(kwargs["device"])
        if device.type == "cuda":
            self.waits += name in self.WAITING
            if name in ("numpy", "__array__"):
                raise TypeError(f"can't convert {device} device type tensor to numpy")
            if "device" in kwargs:
                kwargs["device"] = CPU
        if name == "_scaled_dot_product_flash_attention":
            function = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
        return _label(function(*args, **kwargs), device)

    def _attribute(self, getter, tensor):
        device = _device_of(tensor)
        answers = {
            "device": device,
            "is_cpu": device.type == "cpu",
            "is_cuda": device.type == "cuda",
        }
        name = getter.__self__.__name__
        return answers[name] if name in answers else getter(tensor)

    def _move(self, name, args, kwargs):
        tensor, source = args[0], _device_of(args[0])
        target, dtype = source if name == "to" else _as_device(name), tensor.dtype
        for value in (*args[1:3], kwargs.get("device"), kwargs.get("dtype")):
            if isinstance(value, Tensor):
                target, dtype = _device_of(value), value.dtype
            elif isinstance(value, torch.dtype):
                dtype = value
            elif value is not None and not isinstance(value, bool):
                target = _as_device(value)
        if "meta" in (source.type, target.type):
            return tensor.to("meta", dtype)
        self.waits += source.type == "cuda" and target == CPU
        return _label(tensor.to(dtype, copy=target != source or kwargs.get("copy", False)), target)

    def _common_device(self, name, args, kwargs):
        """The one device of a call's tensors. Scalars and indices may be on the CPU besides."""
        indices = _tensors_in(args[1]) if name in ("__getitem__", "__setitem__") else []
        devices = {_device_of(index) for index in indices} - {CPU}
        if indices or name == "__setitem__":
            devices.add(_device_of(args[0]))
        else:
            tensors = _tensors_in((args, kwargs))
            devices = {_device_of(x) for x in tensors if x.ndim or _device_of(x) != CPU}
        if len(devices) > 1:
            raise RuntimeError(f"{name} expected all tensors on the same device, found {devices}")
        return devices.pop() if devices else CPU

"""Read the tensors of a `.pt` or `.safetensors` file as NumPy arrays, without running its code."""

import json
import pickle
import re
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import numpy as np
import torch
from safetensors import safe_open

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import parsing
from attention_spectra.readers.named_arrays import FROM_GENERATE, NamedArrays, how_to_save
from attention_spectra.readers.npy import SavedArray


def open_tensors(file: Path) -> NamedArrays:
    """Map the file into memory, so that an array's values are read only when it is loaded."""
    if file.suffix.lower() == ".safetensors":
        return _open_safetensors(file)
    saved = _load_weights_only(file)
    if not isinstance(saved, dict):
        raise InputError(
            f"it holds a {type(saved).__name__} and no words: write it by {how_to_save(file)}"
        )
    return {str(name): partial(_inspect, name, value) for name, value in saved.items()}


@parsing("as a safetensors file")
def _open_safetensors(file: Path) -> NamedArrays:
    """The format has no strings, so the words are JSON in its metadata."""
    with safe_open(file, "pt") as opened:
        metadata, names = opened.metadata() or {}, opened.keys()
        arrays = {name: partial(_inspect_json, name, text) for name, text in metadata.items()}
        return arrays | {name: partial(_inspect, name, opened.get_tensor(name)) for name in names}


@parsing("as a file that torch.save wrote")
def _load_weights_only(file: Path) -> Any:
    try:
        return torch.load(file, map_location="cpu", weights_only=True, mmap=is_zipfile(file))
    except pickle.UnpicklingError as error:
        refused = re.search(r"GLOBAL (\S+)", str(error))
        if refused and refused[1].startswith("transformers.generation."):
            raise InputError(f"it {FROM_GENERATE}") from None
        content = "no tensors"
        if refused:
            content = f"a Python object ({refused[1]}), which is unsafe to load"
        raise InputError(
            f"it holds {content}: write it by {how_to_save(file)}, with only tensors and plain "
            "lists of `str`, not NumPy's arrays or strings or a model's whole output"
        ) from None


def _inspect_json(name: str, text: str) -> SavedArray:
    try:
        return _inspect(name, json.loads(text))
    except json.JSONDecodeError:
        raise InputError(
            f"`{name}` in the metadata is not JSON: write it by json.dumps({name})"
        ) from None


@parsing("as dense tensors")
def _inspect(name: str, value: Any) -> SavedArray:
    """Describe a tensor, a plain list, or a tuple of tensors such as a model's `hidden_states`."""
    if isinstance(value, torch.Tensor):
        return _inspect_tensor(value)
    is_sequence = isinstance(value, list | tuple)
    if is_sequence and any(isinstance(part, list | tuple | torch.Tensor) for part in value):
        return _stacked(name, [_inspect(name, part) for part in value])
    array = np.array(value)
    if array.dtype.hasobject:
        raise InputError(f"`{name}` is a {type(value).__name__}: save a tensor, or a list")
    return SavedArray(array.shape, array.dtype, lambda: array)


def _inspect_tensor(tensor: torch.Tensor) -> SavedArray:
    dtype = torch.float32 if tensor.is_floating_point() else tensor.dtype  # NumPy lacks bfloat16

    @parsing("as dense tensors")
    def load() -> np.ndarray:
        return tensor.detach().to(dtype).numpy(force=True)

    return SavedArray(tuple(tensor.shape), torch.empty(0, dtype=dtype).numpy().dtype, load)


def _stacked(name: str, parts: list[SavedArray]) -> SavedArray:
    first = parts[0]
    other = next((part for part in parts if part.shape != first.shape), None)
    if other is None:
        dtype = np.result_type(*{part.dtype for part in parts})
        shape = (len(parts), *first.shape)
        return SavedArray(shape, dtype, lambda: np.stack([part.load() for part in parts]))
    # `generate` gives the states of the whole prompt, and then those of one token at a time.
    if all(len(part.shape) > 2 and part.shape[-2] == 1 for part in parts[1:]):
        raise InputError(f"`{name}` {FROM_GENERATE}")
    raise InputError(
        f"the parts of `{name}` differ in shape ({first.shape_text}, and {other.shape_text}): save "
        "layers of one width, and pad walks to one length with a token such as '<pad>'"
    )

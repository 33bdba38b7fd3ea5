"""Open a file of named arrays: `.npz`, `.pt` or `.safetensors`. No code in it is executed."""

import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np

from attention_spectra.core.errors import InputError
from attention_spectra.readers.npy import SavedArray, read_array, read_header
from attention_spectra.readers.user_files import checked_file

# An array is inspected only when its function is called, so the file's others may hold anything.
NamedArrays = Mapping[str, Callable[[], SavedArray]]

FROM_GENERATE = (
    "looks like the hidden states of `generate`, which has a part for each step: pass the finished "
    "sequence through `model(ids, output_hidden_states=True)`, and save its `hidden_states`"
)
_SAVE_NPZ = "numpy.savez(path, activations=states, words=numpy.array(words, dtype=str))"
_SAVE_PT = 'torch.save({"activations": states, "words": words}, path)'
_SAVE_SAFETENSORS = 'save_file({"activations": states}, path, {"words": json.dumps(words)})'
_TORCH_FORMATS = {".pt": _SAVE_PT, ".pth": _SAVE_PT, ".safetensors": _SAVE_SAFETENSORS}


def needs_torch(path: str | Path) -> bool:
    return Path(path).suffix.lower() in _TORCH_FORMATS


def how_to_save(path: str | Path) -> str:
    """Return the call that writes a valid file of this type, for messages."""
    return _TORCH_FORMATS.get(Path(path).suffix.lower(), _SAVE_NPZ)


@contextmanager
def open_arrays(path: str | Path, max_bytes: int) -> Iterator[NamedArrays]:
    """Yield the file's arrays. Every notice and error of the block starts with `path`."""
    with checked_file(path, max_bytes) as file:
        if needs_torch(file):
            from attention_spectra.readers.tensors import open_tensors  # PyTorch is slow to import

            yield open_tensors(file)
            return
        try:
            with ZipFile(file) as archive:
                yield {
                    member.removesuffix(".npy"): partial(_inspect_member, archive, member)
                    for member in archive.namelist()
                }
        except (BadZipFile, zlib.error, EOFError):
            raise InputError(
                f"this is not a whole .npz file: write it by {_SAVE_NPZ}, or end its name with "
                ".pt or .safetensors if it is such a file"
            ) from None


def _inspect_member(archive: ZipFile, member: str) -> SavedArray:
    def load() -> np.ndarray:
        with archive.open(member) as file:
            return read_array(file)

    with archive.open(member) as file:
        header = read_header(file)
    if header.dtype.hasobject:
        raise InputError(
            f"`{member.removesuffix('.npy')}` holds Python objects, which are unsafe to load: "
            f"write it by {_SAVE_NPZ}, with the states stacked into one array of floats"
        )
    return SavedArray(header.shape, header.dtype, load)

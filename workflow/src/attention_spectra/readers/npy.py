"""Read users' `.npy` arrays. The header is read first, so nothing huge or pickled is loaded."""

import io
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import parsing
from attention_spectra.readers.rows import check_cell_count

NPY_SIGNATURE = b"\x93NUMPY"
REAL_KINDS = "fiub"  # NumPy's codes for floats, integers, unsigned integers and booleans


@dataclass(frozen=True)
class ArrayHeader:
    """What is known of a saved array without loading its values."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def shape_text(self) -> str:
        """The shape as messages give it, such as "13 × 500 × 768"."""
        return " × ".join(map(str, self.shape)) or "a single value"


@dataclass(frozen=True)
class SavedArray(ArrayHeader):
    """An array in a file. Its shape and type can be checked before `load()` reads its values."""

    load: Callable[[], np.ndarray]


@parsing("as an array that NumPy saved")
def read_header(file: IO[bytes]) -> ArrayHeader:
    if npy_format.read_magic(file) == (1, 0):
        shape, _, dtype = npy_format.read_array_header_1_0(file)
    else:
        shape, _, dtype = npy_format.read_array_header_2_0(file)
    return ArrayHeader(shape, dtype)


@parsing("as an array, being damaged or cut short")
def read_array(file: IO[bytes]) -> np.ndarray:
    return npy_format.read_array(file, allow_pickle=False)


def read_matrix(content: bytes, axes: str) -> np.ndarray:
    """Read a two-dimensional array of real numbers.

    `axes`, such as "nodes × nodes", tells the user of any other array what to save instead.
    """
    header = read_header(io.BytesIO(content))
    if header.dtype.kind not in REAL_KINDS or len(header.shape) != 2 or min(header.shape) <= 0:
        raise InputError(
            f"the array holds {header.dtype} values and its shape is {header.shape_text}: save "
            f"only numbers, as floats of the shape {axes}"
        )
    check_cell_count(header.size)
    return read_array(io.BytesIO(content))

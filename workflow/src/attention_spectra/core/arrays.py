"""Array type aliases, and the storage of dataclasses that hold arrays.

A dataclass is stored as one versioned `.npz` file, without pickle. The files of trials and records
are named `<condition>.<placement>.npz`, where a placement is one assignment of words to nodes.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from attention_spectra.core.errors import InputError

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Stored = TypeVar("Stored")
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Codec:
    """How to store a field that is neither an array nor JSON. It goes in the field's metadata."""

    stored_name: str
    encode: Callable[[Any], Any]
    decode: Callable[[Any], Any]


def save(path: Path, instance: Any) -> None:
    """Write a dataclass: arrays under their names, all other fields as JSON under `fields`."""
    arrays: dict[str, Any] = {}
    json_fields = {}
    for field in fields(instance):
        value = getattr(instance, field.name)
        if isinstance(value, np.ndarray):
            arrays[field.name] = value
        elif codec := field.metadata.get(Codec):
            json_fields[codec.stored_name] = codec.encode(value)
        else:
            json_fields[field.name] = value
    with path.open("wb") as file:  # given a path, NumPy would add a suffix
        np.savez(file, format_version=FORMAT_VERSION, fields=json.dumps(json_fields), **arrays)


def load(path: Path, cls: type[Stored]) -> Stored:
    """Read a dataclass of type `cls` that `save` wrote. Fields that are lists become tuples."""
    with np.load(path, allow_pickle=False) as archive:
        arrays = dict(archive)
    version = int(arrays.pop("format_version"))
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}: upgrade attention-spectra"
        )
    json_fields = json.loads(str(arrays.pop("fields")))
    for name, value in json_fields.items():
        if isinstance(value, list):
            json_fields[name] = tuple(value)
    for field in fields(cls):  # type: ignore[arg-type]
        codec = field.metadata.get(Codec)
        if codec and codec.stored_name in json_fields:
            json_fields[field.name] = codec.decode(json_fields.pop(codec.stored_name))
    return cls(**arrays, **json_fields)


def stored_files(folders: Iterable[Path], condition: str = "*") -> list[Path]:
    """The files of one condition in these folders, or those of all, in order of placement."""
    candidates = [file for folder in folders for file in folder.glob(f"{condition}.*.npz")]
    # That pattern for the condition `noise-0` also matches the files of `noise-0.1`.
    files = [file for file in candidates if fnmatchcase(file.stem.rpartition(".")[0], condition)]
    return sorted(files, key=lambda file: (_placement(file), file.name))


def load_all(folders: Iterable[Path], cls: type[Stored], condition: str = "*") -> list[Stored]:
    """Read the files of one condition in these folders, or those of all, in order of placement."""
    return [load(file, cls) for file in stored_files(folders, condition)]


def _placement(file: Path) -> int:
    return int(file.stem.rpartition(".")[2])

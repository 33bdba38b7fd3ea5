"""Trials and records are stored one to a file, named `<condition>.<placement>.npz`."""

from collections.abc import Iterable
from pathlib import Path

from attention_spectra.core.arrays import Stored, load


def stored_files(folders: Iterable[Path], condition: str = "*") -> list[Path]:
    """In order of placement."""
    files = [file for folder in folders for file in folder.glob(f"{condition}.*.npz")]
    return sorted(files, key=lambda file: (int(file.stem.rpartition(".")[2]), file.name))


def load_all(folders: Iterable[Path], kind: type[Stored], condition: str = "*") -> list[Stored]:
    return [load(file, kind) for file in stored_files(folders, condition)]

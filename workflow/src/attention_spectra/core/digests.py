"""Content hashes of values and files, from which the cache's keys are built."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from attention_spectra.core.errors import InputError

LARGE_FILE = 250_000  # bytes
SAVED_DIGESTS = Path(".snakemake", "digests")
SHA256_DIGITS = 64


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def content_digest(file: Path) -> str:
    """The SHA-256 of a file. A large one is read again only after it has been written to."""
    status = file.stat()
    if status.st_size < LARGE_FILE:
        return _sha256(file)
    # Unlike the date of modification, ctime cannot be set back.
    state = digest([status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return _large_file_digest(file, state)


def files_digest(folder: Path, files: Iterable[Path]) -> str:
    """One hash of the names and contents of some files in a folder."""
    return digest({file.relative_to(folder).as_posix(): content_digest(file) for file in files})


def has_content(file: Path, expected_digest: str) -> bool:
    return file.is_file() and content_digest(file) == expected_digest


def check_unchanged(digests: Mapping[str, str]) -> None:
    """Refuse to go on unless each file, given by its path, still has its hash."""
    for file, expected_digest in digests.items():
        if not has_content(Path(file), expected_digest):
            raise InputError(f"{file} has changed since the run started: start it again")


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _large_file_digest(file: Path, state: str) -> str:
    """In a folder where Snakemake has run, the hash is also saved for later processes."""
    if not SAVED_DIGESTS.parent.is_dir():
        return _sha256(file)
    saved = SAVED_DIGESTS / state
    if saved.is_file() and saved.stat().st_size == SHA256_DIGITS:
        return saved.read_text()
    content = _sha256(file)
    SAVED_DIGESTS.mkdir(exist_ok=True)
    saved.write_text(content)
    return content

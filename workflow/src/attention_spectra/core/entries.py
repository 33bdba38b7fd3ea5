"""Cache entries: folders that appear complete or not at all.

Each entry has a file `job.json` of metadata. It says how the entry was made, and lists a hash of
every other file, so that damage is noticed.
"""

import fcntl
import glob
import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import content_digest, has_content

METADATA = "job.json"
# The writer of an entry holds a lock on this file. The system frees it however the writer ends.
WRITER_LOCK = ".alive"


def read_metadata(entry: Path) -> dict[str, Any]:
    """The entry's metadata, or an empty dict if it is missing or damaged."""
    try:
        return dict(json.loads((entry / METADATA).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def is_complete(entry: Path) -> bool:
    """Whether the entry has every file that its metadata lists, unchanged."""
    files = read_metadata(entry).get("files")
    if files is None:
        return False
    return all(has_content(entry / name, content) for name, content in files.items())


def is_abandoned(unfinished: Path) -> bool:
    """Whether the writer of this unfinished entry has died. False where there are no locks."""
    try:
        with (unfinished / WRITER_LOCK).open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True


@contextmanager
def writing(entry: Path, metadata: dict[str, Any]) -> Iterator[Path]:
    """Yield a hidden folder to fill, which becomes `entry` if the block ends without an error.

    The block may add to `metadata`, which is saved at its end.
    """
    for unfinished in entry.parent.glob(f".{glob.escape(entry.name)}.*"):
        if is_abandoned(unfinished):
            shutil.rmtree(unfinished, ignore_errors=True)
    folder = entry.with_name(f".{entry.name}.{secrets.token_hex(4)}")
    folder.mkdir(parents=True)
    try:
        with (folder / WRITER_LOCK).open("w") as lock:
            with suppress(OSError):  # not every file system has locks
                fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder
            (folder / WRITER_LOCK).unlink()
        _write_metadata(folder, metadata)
        if not is_complete(entry):  # another process may have made the same entry meanwhile
            shutil.rmtree(entry, ignore_errors=True)
            folder.rename(entry)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _write_metadata(folder: Path, metadata: dict[str, Any]) -> None:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    digests = {file.relative_to(folder).as_posix(): content_digest(file) for file in files}
    text = json.dumps({**metadata, "files": digests}, indent=1)
    (folder / METADATA).write_text(text, encoding="utf-8")

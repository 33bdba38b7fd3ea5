"""Content hashes of code and of users' files."""

import ast
import hashlib
import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1]
LARGE_FILE = 50_000_000
REMEMBERED = Path(".snakemake", "digests")
_IMPORT = re.compile(
    r"^[ \t]*((?:from|import) attention_spectra\b[^(\n]*(?:\([^)]*\))?)", re.MULTILINE
)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def content_digest(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes of the visible files directly in a folder."""
    if path.is_dir():
        files = [f for f in path.iterdir() if f.is_file() and not f.name.startswith(".")]
        return digest({file.name: content_digest(file) for file in files})
    status = path.stat()
    if status.st_size < LARGE_FILE or not REMEMBERED.parent.is_dir():
        return _file_digest(path)
    # Weights are too large to read at every start. Unlike the date, ctime cannot be set back.
    state = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    note = REMEMBERED / digest(state)
    if not note.is_file() or len(known := note.read_text()) != 64:
        REMEMBERED.mkdir(exist_ok=True)
        note.write_text(known := _file_digest(path))
    return known


@cache
def _source(path: Path) -> str:
    """Read as text, so that a checkout's line endings do not matter."""
    return path.read_text(encoding="utf-8")


@cache
def _imported_modules(path: Path) -> list[Path]:
    """Only the import statements are parsed: whole files would slow every start."""
    names = []
    for statement in _IMPORT.findall(_source(path)) if path.suffix == ".py" else []:
        match ast.parse(statement).body[0]:
            case ast.ImportFrom(module=str(module), names=aliases):
                names += [module, *(f"{module}.{alias.name}" for alias in aliases)]
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
    modules = [LIBRARY.parent / f"{name.replace('.', '/')}.py" for name in names]
    return [module for module in modules if module.is_file()]


def code_closure(roots: Iterable[Path]) -> set[Path]:
    """These files, and every library module that they import, however indirectly."""
    found: set[Path] = set()
    pending = list(roots)
    while pending:
        if (path := pending.pop()) not in found:
            found.add(path)
            pending += _imported_modules(path)
    return found


@cache
def code_digest(roots: tuple[Path, ...]) -> str:
    return digest(sorted(digest(_source(path)) for path in code_closure(roots)))

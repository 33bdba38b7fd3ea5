"""Hashes of the code that a job runs, so that editing that code gives the job a new key."""

import ast
import re
import sys
from collections.abc import Collection, Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from attention_spectra.core.digests import digest

LIBRARY = Path(__file__).resolve().parents[2]
PACKAGES = ("numpy", "scipy", "pandas", "networkx", "torch", "transformers", "matplotlib")

_IMPORT = re.compile(
    r"^[ \t]*((?:from|import) attention_spectra\b[^(\n]*(?:\([^)]*\))?)", re.MULTILINE
)


@cache
def source_code(path: Path) -> str:
    """A file's content as text, so that a checkout's line endings do not change any hash."""
    return path.read_text(encoding="utf-8")


@cache
def _module_files(library: Path) -> dict[str, Path]:
    """The file of each of the library's modules, by the name under which it is imported."""
    files = {}
    for file in library.rglob("*.py"):
        parts = ("attention_spectra", *file.relative_to(library).with_suffix("").parts)
        files[".".join(parts).removesuffix(".__init__")] = file
    return files


@cache
def _imported_files(path: Path, library: Path) -> list[Path]:
    """The library modules that a file imports."""
    names = []
    # Parsing whole files would slow every start, so only the import statements are parsed.
    for statement in _IMPORT.findall(source_code(path)):
        match ast.parse(statement).body[0]:
            case ast.ImportFrom(module=str(module), names=aliases):
                names += [module, *(f"{module}.{alias.name}" for alias in aliases)]
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
    modules = _module_files(library)
    return [modules[name] for name in names if name in modules]


def code_closure(
    roots: Iterable[Path], library: Path = LIBRARY, excluded: Collection[Path] = ()
) -> set[Path]:
    """These files, and every library module that they import, however indirectly.

    The `excluded` files are left out, and their imports are not followed.
    """
    closure: set[Path] = set()
    pending = list(roots)
    while pending:
        path = pending.pop()
        if path not in closure and path not in excluded:
            closure.add(path)
            pending += _imported_files(path, library)
    return closure


@cache
def _file_digest(path: Path) -> str:
    return digest(source_code(path))


@cache
def code_digest(roots: tuple[str, ...]) -> str:
    """One hash of these files and of all the library code that they import."""
    return digest(sorted(_file_digest(path) for path in code_closure(map(Path, roots))))


def package_versions() -> dict[str, str]:
    """The versions of the numerical packages that this process has imported."""
    return {name: version(name) for name in PACKAGES if name in sys.modules}

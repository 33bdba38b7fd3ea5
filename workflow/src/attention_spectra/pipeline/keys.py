"""Content hashes of code: all that a job runs, and the part of it that measures a model."""

import ast
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

from attention_spectra.core.digests import digest

LIBRARY = Path(__file__).resolve().parents[1]

# Records carry VERSION while the measuring code has VERSION_DIGEST, and the digest otherwise.
# docs/development.md says when to renew the one and when to raise the other.
VERSION, VERSION_DIGEST = "2", "1022fc326230cd26"
RELEASE = "5dbe2f3"  # the version of records in that commit's layout
EARLIER_VERSIONS = ("1", RELEASE)
MEASURING_CODE = (
    "llm/*.py",
    "core/pooling.py",
    "core/prompt.py",
    "core/record.py",
    "core/windows.py",
    "graphs/nouns.py",
)
FETCHING_CODE = ("hub.py", "source.py", "stored.py")  # in llm/, with no say in any number
PACKAGES = ("numpy", "scipy", "pandas", "networkx", "torch", "transformers", "matplotlib")

_IMPORT = re.compile(
    r"^[ \t]*((?:from|import) attention_spectra\b[^(\n]*(?:\([^)]*\))?)", re.MULTILINE
)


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
    return [_modules()[name] for name in names if name in _modules()]


@cache
def _modules() -> dict[str, Path]:
    files = {
        file: file.relative_to(LIBRARY.parent).with_suffix("").parts
        for file in LIBRARY.rglob("*.py")
    }
    return {".".join(parts).removesuffix(".__init__"): file for file, parts in files.items()}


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


def _meaning(node: object) -> object:
    """A syntax tree less its docstrings, in a form that every Python agrees on."""
    if isinstance(node, list):
        return [_meaning(part) for part in node if not _is_inert(part)]
    if isinstance(node, ast.AST):
        fields = ((name, x) for name, x in ast.iter_fields(node) if x is not None and x != [])
        return [type(node).__name__, {name: _meaning(x) for name, x in fields}]
    return repr(node)


def _is_inert(node: object) -> bool:
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Constant(value=""):
            return True
    return False


@cache
def measuring_digest() -> str:
    """Comments, docstrings and layout do not change it."""
    files = {file for pattern in MEASURING_CODE for file in LIBRARY.glob(pattern)}
    trees = (ast.parse(_source(file)) for file in files if file.name not in FETCHING_CODE)
    return digest(sorted(digest(_meaning(tree)) for tree in trees))


def packages() -> dict[str, str]:
    """The versions of those that this process has used."""
    return {name: version(name) for name in PACKAGES if name in sys.modules}


def measurement_versions(adopt: bool) -> list[str]:
    """The version under which records are stored, and then the earlier ones that still serve."""
    if measuring_digest() != VERSION_DIGEST:
        return [measuring_digest()]
    return [VERSION, *(EARLIER_VERSIONS if adopt else ())]

"""The version under which a language model's records are stored.

Records are expensive, so they outlive every edit that keeps their numbers. They carry `VERSION`
while the code that measures a model has the approved digest, and the digest itself otherwise:
a local edit then measures afresh, and harms no stored record. docs/development.md says when to
renew the digest and when to raise the version.
"""

import ast
from functools import cache
from pathlib import Path

from attention_spectra.core.digests import digest
from attention_spectra.pipeline.plan.keys import LIBRARY, code_closure, source_code

VERSION = "3"
VERSION_DIGEST = "47eebf769cae164d"
VERSION_0_1 = "5dbe2f3"  # stands for the records that release 0.1 kept outside the store
EARLIER_VERSIONS = ("2", "1", VERSION_0_1)

# The measuring code is `llm/` and all that it imports, but for these files. They find or
# download things, and have no say in any number.
NOT_MEASURING = (
    "llm/models/hub.py",
    "llm/models/source.py",
    "llm/models/files.py",
    "core/errors.py",
    "core/digests.py",
)


def measuring_files(library: Path = LIBRARY) -> set[Path]:
    excluded = {library / name for name in NOT_MEASURING}
    return code_closure((library / "llm").rglob("*.py"), library, excluded)


@cache
def measuring_digest(library: Path = LIBRARY) -> str:
    """A hash of the measuring code that ignores comments, docstrings and layout."""
    trees = (ast.parse(source_code(file)) for file in measuring_files(library))
    return digest(sorted(digest(_without_docstrings(tree)) for tree in trees))


def measurement_versions(adopt: bool) -> list[str]:
    """The version that new records get, followed by the earlier ones that are still accepted."""
    if measuring_digest() != VERSION_DIGEST:
        return [measuring_digest()]
    if adopt:
        return [VERSION, *EARLIER_VERSIONS]
    return [VERSION]


def _without_docstrings(node: object) -> object:
    """A syntax tree as nested lists, which unlike `ast.dump` are the same in every Python."""
    if isinstance(node, list):
        return [_without_docstrings(part) for part in node if not _has_no_effect(part)]
    if isinstance(node, ast.AST):
        fields = {
            name: _without_docstrings(value)
            for name, value in ast.iter_fields(node)
            if value is not None and value != []
        }
        return [type(node).__name__, fields]
    return repr(node)


def _has_no_effect(node: object) -> bool:
    """Whether this is a docstring, or an empty part that some Pythons put into an f-string."""
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Constant(value=""):
            return True
    return False

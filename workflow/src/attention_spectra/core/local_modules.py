"""The Python modules that lie beside a user's file, and that it imports.

They are part of the key of every job that runs the file. They are found by reading it, because
running it would slow every start.
"""

import ast
import sys
from importlib import invalidate_caches
from pathlib import Path

from attention_spectra.core.errors import InputError

_folders_on_path: list[str] = []  # those that `allow_local_imports` has put there


def parse(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes(), str(file))
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{file} is not valid Python ({error}): correct it") from None


def with_local_modules(file: Path) -> list[Path]:
    """The file, followed by the modules of its folder that it imports, however indirectly."""
    files = [file]
    for importer in files:  # the list grows as modules are found
        for name in sorted(_imported_names(importer)):
            files += [module for module in files_of(file.parent, name) if module not in files]
    return files


def allow_local_imports(file: Path) -> None:
    """Let the file import the modules beside it, as they are now. Installed packages come first."""
    folder = str(file.resolve().parent)
    folders = {folder, *_folders_on_path}
    # A module of the same name may have been imported from another folder, or before an edit.
    for name in {name for module in with_local_modules(file) for name in _imported_names(module)}:
        origin = Path(getattr(sys.modules.get(name), "__file__", None) or "")
        home = origin.parents[1] if origin.name == "__init__.py" else origin.parent
        if str(home) in folders and name != "attention_spectra":
            for imported in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[imported]
    sys.path[:] = [entry for entry in sys.path if entry not in _folders_on_path]
    if folder not in sys.path:
        sys.path.append(folder)
        _folders_on_path.append(folder)
    invalidate_caches()


def _imported_names(file: Path) -> set[str]:
    """The top-level names of all that the file imports, inside its functions too."""
    names = set()
    for node in ast.walk(parse(file)):
        match node:
            case ast.Import(names=aliases):
                names |= {alias.name for alias in aliases}
            case ast.ImportFrom(module=str(module), level=0):
                names.add(module)
    return {name.partition(".")[0] for name in names}


def files_of(folder: Path, name: str) -> list[Path]:
    """The files of the module or package of this name in `folder`, if there is one."""
    if (folder / f"{name}.py").is_file():
        return [folder / f"{name}.py"]
    return sorted((folder / name).rglob("*.py"))

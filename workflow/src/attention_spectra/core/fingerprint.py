"""A hash of what a user's function computes, under which the records that it shapes are stored.

It covers the function's code and all that this refers to: captured values, defaults, and the
constants and other functions of the file that defines it. So editing the rest of that file, such as
a plot, keeps the records. Installed packages count by name alone.
"""

import dis
import hashlib
import io
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from attention_spectra.core.digests import content_digest
from attention_spectra.core.local_modules import files_of, with_local_modules

_PACKAGE_FOLDERS = [
    Path(folder).resolve()
    for folder in (
        sysconfig.get_path("stdlib"),
        *site.getsitepackages(),
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
]


class NoFingerprint(Exception):
    """Nothing would tell this function from another later on. The message says why."""


def fingerprint(function: Callable[..., Any]) -> str:
    """Raises `NoFingerprint` if the function is in no file, or refers to such as an open file."""
    stream = io.BytesIO()
    try:
        _Describer(stream).dump(function)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError) as error:
        raise NoFingerprint(f"the function refers to what cannot be hashed ({error})") from None
    return hashlib.sha256(stream.getvalue()).hexdigest()[:16]


class _Describer(pickle.Pickler):
    """Writes out a value, with the user's code in full. The result is hashed and never loaded."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, protocol=5)
        self.fast = True  # or the bytes would depend on which equal objects are one object
        self._functions: list[FunctionType] = []

    def persistent_id(self, value: Any) -> Any:
        """What stands for a value that pickle would refuse, or write only by name. Else None."""
        if isinstance(value, FunctionType) and _is_users(value.__globals__):
            return self._describe_function(value)
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
            return type(value).__name__, value.__wrapped__  # a package's decorator hides the code
        if isinstance(value, CodeType):  # its line numbers are left out
            code = value.co_code, value.co_exceptiontable, value.co_consts
            return sys.implementation.cache_tag, *code, value.co_names, value.co_varnames
        if isinstance(value, ModuleType):
            return value.__name__, _files_digests(vars(value))
        if isinstance(value, type) and value.__module__ in sys.modules:
            digests = _files_digests(vars(sys.modules[value.__module__]))
            return (value.__qualname__, digests) if digests else None
        if isinstance(value, set | frozenset):  # their order differs between processes
            return sorted(value, key=repr)
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return str(value.dtype), value.detach().cpu().double().numpy()
        return None

    def _describe_function(self, function: FunctionType) -> Any:
        if function in self._functions:
            return self._functions.index(function)
        self._functions.append(function)
        names = sorted(set(_global_names(function.__code__)) & function.__globals__.keys())
        return (
            function.__code__,
            function.__defaults__,
            function.__kwdefaults__,
            [cell.cell_contents for cell in function.__closure__ or ()],
            [(name, function.__globals__[name]) for name in names],
            _imported_inside(function),
        )


def _with_inner_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_inner_code(constant)


def _global_names(code: CodeType) -> list[str]:
    return [name for part in _with_inner_code(code) for name in part.co_names]


def _imported_inside(function: FunctionType) -> list[str]:
    """The hashes of the modules beside the function's file that its own body imports."""
    folder = Path(function.__globals__["__file__"]).parent
    return [
        content_digest(file)
        for part in _with_inner_code(function.__code__)
        for instruction in dis.get_instructions(part)
        if instruction.opname == "IMPORT_NAME" and instruction.argval
        for module in files_of(folder, instruction.argval.partition(".")[0])
        for file in with_local_modules(module)
    ]


def _is_users(module: dict[str, Any]) -> bool:
    """Whether the module with these globals is a user's file, rather than an installed package."""
    file = module.get("__file__")
    if file and Path(file).is_file():
        return not any(map(Path(file).resolve().is_relative_to, _PACKAGE_FOLDERS))
    if module.get("__spec__") is None:
        raise NoFingerprint(
            "the function is in no file: import it from one, rather than type it in"
        )
    return False  # built into Python


def _files_digests(module: dict[str, Any]) -> list[str]:
    """The hashes of a user's module and of those that it imports; none if it is installed."""
    if not _is_users(module):
        return []
    return [content_digest(file) for file in with_local_modules(Path(module["__file__"]))]

"""Make the readers' notices and errors start with the name of the file that is being read.

An entry point opens `with messages_about(path)`. Code inside that block calls `notify` or raises
`InputError`, and does not need to know the file's name.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from attention_spectra.core.errors import InputError, first_line, notice

_PREFIX: ContextVar[str] = ContextVar("prefix")


@contextmanager
def messages_about(name: object) -> Iterator[None]:
    """Put `name` before every notice and `InputError` of the block, and keep errors to one line."""
    token = _PREFIX.set(str(name))
    try:
        yield
    except InputError as error:
        raise InputError(f"{_PREFIX.get()}: {' '.join(str(error).splitlines())}") from None
    finally:
        _PREFIX.reset(token)


def extend_prefix(part: str) -> None:
    """Add a part of the file, such as a sheet's name, to the prefix for the rest of the block."""
    _PREFIX.set(f"{_PREFIX.get()}: {part}")


def notify(message: str) -> None:
    """Log a notice about the current file. It also appears in the report."""
    notice(f"{_PREFIX.get()}: {message}")


@contextmanager
def adding_hint(hint: str | None, pattern: str = "") -> Iterator[None]:
    """Append `hint`, if there is one, to an `InputError` of the block that matches `pattern`."""
    try:
        yield
    except InputError as error:
        if hint and re.search(pattern, str(error)):
            raise InputError(f"{error}; {hint}") from None
        raise


@contextmanager
def parsing(format_name: str) -> Iterator[None]:
    """Turn whatever a library's parser raises on a damaged file into an `InputError`.

    `format_name` completes the sentence "this is not valid …".
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"this is not valid {format_name} ({first_line(error)}): save it again"
        ) from None


def plural(noun: str, count: int) -> str:
    """Return the noun, with an s unless `count` is 1."""
    return noun if count == 1 else f"{noun}s"

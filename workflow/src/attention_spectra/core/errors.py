"""Errors and notices for users. Each is one line that says what is wrong or what was decided."""

import errno
import logging
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

LOGGER = logging.getLogger("attention_spectra")
INTERRUPTED_STATUS = 130  # what a shell reports for a program that Ctrl-C has ended


class InputError(ValueError):
    """Bad input. The message is one line that names the file or key, and the fix.

    Example:
        >>> try:
        ...     load_graph("absent.csv")
        ... except InputError as error:
        ...     print("absent.csv" in str(error))
        True
    """


class LacksMeasure(InputError):
    """A record was made without something that a finding needs."""


def notice(message: str) -> None:
    """Say what was decided on the user's behalf. The pipeline repeats it in the report."""
    LOGGER.warning(message)


def print_notices() -> None:
    """Print every later notice on standard error, with `notice:` in front."""
    if not LOGGER.handlers:
        console = logging.StreamHandler()
        console.setFormatter(logging.Formatter("notice: %(message)s"))
        console.addFilter(lambda record: record.levelno == logging.WARNING)
        LOGGER.addHandler(console)


@contextmanager
def collected_notices(*, show: bool) -> Iterator[list[str]]:
    """Yield a list that gains the notices given in this block. Unless `show`, only it gets them."""
    messages: list[str] = []

    def collect(record: logging.LogRecord) -> bool:
        if record.levelno != logging.WARNING:
            return True
        messages.append(record.getMessage())
        return show

    # The innermost block comes first, so that an outer one does not collect what it hides.
    LOGGER.filters.insert(0, collect)
    try:
        yield messages
    finally:
        LOGGER.removeFilter(collect)


@contextmanager
def without_notices() -> Iterator[None]:
    """Drop the notices given in this block."""
    with collected_notices(show=False):
        yield


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def one_line_errors() -> Iterator[None]:
    """End the program with one line, not a traceback, on bad input, a full disk or Ctrl-C."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        if not is_disk_full(error):
            raise
        where = f" while writing {error.filename}" if error.filename else ""
        sys.exit(
            f"error: the disk is full{where}: make room, or name another `outdir`, and run again"
        )
    except KeyboardInterrupt:
        print("interrupted: run the same command again to go on", file=sys.stderr)
        sys.exit(INTERRUPTED_STATUS)


def first_line(error: Exception | str) -> str:
    """The first sentence of a library's error message, to be quoted in one of ours."""
    lines = str(error).strip().splitlines()
    if not lines:
        return type(error).__name__
    return lines[0].split(". ")[0][:200]


def listed(names: Sequence[str], most: int = 8) -> str:
    """Quote the first `most` names for a message, and count the rest."""
    quoted = ", ".join(repr(name) for name in names[:most])
    if len(names) > most:
        return f"{quoted} and {len(names) - most} more"
    return quoted

"""Open a user's file: check its path and size, unpack it if it is gzipped, and decode its text."""

import gzip
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from attention_spectra.core.errors import InputError
from attention_spectra.readers.messages import messages_about, notify, parsing

MEGABYTE = 1_000_000
GZIP_SIGNATURE = b"\x1f\x8b"
# Unicode, and the Windows code pages in which Excel saves CSV.
ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949", "cp950", "gb18030"),
)


@contextmanager
def checked_file(path: str | Path, max_bytes: int) -> Iterator[Path]:
    """Yield the path of a file that exists and has at most `max_bytes`.

    Every notice and error inside the `with` block starts with `path`. A failure to read or decode
    the file becomes an `InputError`.
    """
    with messages_about(path):
        try:
            file = Path(os.path.expanduser(path))  # noqa: PTH111  Path's fails on `~data.csv`
            if file.is_dir():
                raise InputError("this is a folder: give a file")
            check_size(file.stat().st_size, max_bytes)
            yield file
        except FileNotFoundError:
            raise InputError(f"no such file (the working folder is {Path.cwd()})") from None
        except OSError as error:
            raise InputError(f"the file cannot be read: {error.strerror or error}") from None
        except UnicodeError:
            raise InputError("this is not a text file, or is cut short: save it as UTF-8") from None


def check_size(size: int, max_bytes: int) -> None:
    """Refuse content that is empty or has more than `max_bytes`."""
    if size <= 0:
        raise InputError("the file is empty: save it again")
    if size > max_bytes:
        raise InputError(
            f"the content is too large, since the limit is {max_bytes / MEGABYTE:,.0f} MB after "
            "unpacking: give a part of it"
        )


def read_unpacked(file: Path, max_bytes: int) -> bytes:
    """Return the file's bytes. A gzipped file is unpacked, but never far beyond `max_bytes`."""
    content = file.read_bytes()
    if content.startswith(GZIP_SIGNATURE):
        with parsing("gzip"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(max_bytes + 1)
        check_size(len(content), max_bytes)
    return content


def decode_text(content: bytes) -> str:
    """Decode text in any of `ENCODINGS`, and turn every kind of line ending into a newline."""
    detected = chardet.detect(content, max_bytes=len(content), include_encodings=ENCODINGS)
    encoding = detected["encoding"] or "utf-8"
    text = content.decode(encoding)
    if "utf" not in encoding.lower() and not text.isascii():
        # chardet can be wrong about a short file, so the user is shown a word to check.
        word = next(re.finditer(r"\w{0,9}[^\0-\x7f]\w{0,9}", text))[0]
        notify(f"not UTF-8, so read as {encoding}; if {word!r} looks wrong, save it as UTF-8")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

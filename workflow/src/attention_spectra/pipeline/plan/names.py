"""Short, distinct names for the models, graphs and files that a user gives, and checks of paths."""

import difflib
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.core.digests import digest
from attention_spectra.core.errors import InputError

MAX_SLUG_LENGTH = 48


@dataclass(frozen=True)
class Name:
    typed: str  # as the user gave it
    slug: str  # in paths
    label: str  # in figures and tables


def name_all(typed: Iterable[str], reserved: Iterable[str] = ()) -> list[Name]:
    """Name each input by the last part of its path, unless that is taken or `reserved`.

    The first of several with one last part keeps it as its slug, so adding an input moves no file.
    """
    texts = dict.fromkeys(typed)
    slugs = {name.lower() for name in reserved}
    labels: set[str] = set()
    names = []
    for text in texts:
        label = _last_part(text)
        in_ascii = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
        slug = re.sub(r"[^\w.]+", "-", in_ascii).strip("-.")[:MAX_SLUG_LENGTH]
        slug_is_taken = slug.lower() in slugs
        # Typed names are distinct, so they are safe labels as long as nothing else uses them.
        if slug_is_taken or label in labels or label in texts:
            label = text
        if slug_is_taken or not slug:
            slug = f"{slug or 'input'}-{digest(text)[:6]}"
        slugs.add(slug.lower())
        labels.add(label)
        names.append(Name(text, slug, label))
    return names


def _last_part(typed: str) -> str:
    """Shorten `data/metro.csv` to `metro`, and `org/model@step9` to `model@step9`."""
    name, revision = typed, ""
    if not Path(typed).exists():
        name, _, revision = typed.partition("@")
    path = Path(name)
    if path.is_file():
        short = path.stem
    elif path.is_dir():
        short = path.resolve().name
    else:
        short = path.name
    return f"{short}@{revision}" if revision else short


def existing_file(key: str, typed: str) -> str:
    """Return the path that the config's `key` gives, or refuse it and suggest a similar one."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111  Path's fails on `~data.csv`
    if path.is_file():
        return str(path)
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    close = [] if path.is_dir() else difflib.get_close_matches(path.name, siblings, n=1)
    fix = f"did you mean {path.parent / close[0]}?" if close else "check the path"
    raise InputError(f"config key `{key}`: {typed} is not a file; {fix}")


def did_you_mean(name: str, known: Sequence[str]) -> str:
    """The end of a message about an unknown name: a similar one, or else all that are known."""
    close = difflib.get_close_matches(name, known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"there are {', '.join(known)}"

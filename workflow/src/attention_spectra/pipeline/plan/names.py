"""Users' files, and short, safe, distinct names for them and for models."""

import difflib
import glob
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.core.digests import digest
from attention_spectra.core.errors import InputError

LONGEST_SLUG = 48
# As in run/checkpoint-500, pythia-70m@step1000 and OLMo-2@stage1-step1000-tokens5B
_STEP = re.compile(
    r"(.*)(?<![a-z])(?:checkpoint|ckpt|step|iter)[-_=]?(\d+)(?!\d*[a-z])", re.IGNORECASE
)


@dataclass(frozen=True)
class Named:
    typed: str  # as the config has it
    slug: str  # in paths
    label: str  # in figures and tables


def _short(typed: str) -> str:
    name, _, revision = typed.partition("@") if not Path(typed).exists() else (typed, "", "")
    path = Path(name)
    short = path.stem if path.is_file() else path.resolve().name if path.is_dir() else path.name
    return f"{short}@{revision}" if revision else short


def name_all(typed: Iterable[str], reserved: Iterable[str] = ()) -> list[Named]:
    """The first of several with one base name keeps it, so adding an input renames nothing."""
    taken = {name.lower() for name in reserved}
    named = []
    for text in dict.fromkeys(typed):
        label = _short(text)
        plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
        slug = re.sub(r"[^\w.]+", "-", plain).strip("-.")[:LONGEST_SLUG]
        if not slug or slug.lower() in taken:
            label = text if slug else label
            slug = f"{slug or 'input'}-{digest(text)[:6]}"
        taken.add(slug.lower())
        named.append(Named(text, slug, label))
    return named


def expand_models(typed: Iterable[str]) -> Iterator[str]:
    """A pattern such as `run/checkpoint-*` stands for the folders that match, by their numbers."""
    for text in typed:
        path = Path(text).expanduser()
        if path.exists() or not re.search(r"[*?[]", text):
            yield text
        elif folders := [f for f in glob.glob(str(path)) if Path(f).is_dir()]:  # noqa: PTH207
            yield from sorted(folders, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), f))
        else:
            raise InputError(f"config key `models`: no folder matches {text}; check the path")


def training_runs(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each run with several checkpoints among these names: their steps, in rising order."""
    runs: dict[str, dict[str, int]] = {}
    for name in names:
        if found := _STEP.match(name):
            runs.setdefault(found[1], {})[name] = int(found[2])
    several = {start: steps for start, steps in runs.items() if len(set(steps.values())) > 1}
    short = [Path(start.rstrip("@-_. ")).name or "checkpoints" for start in several]
    return {
        label if short.count(label) == 1 else start: dict(sorted(steps.items(), key=lambda s: s[1]))
        for label, (start, steps) in zip(short, several.items(), strict=True)
    }


def in_training_order(names: Sequence[str]) -> list[str]:
    """A run's checkpoints stand together, where the first of them stood."""
    runs = {name: list(steps) for steps in training_runs(names).values() for name in steps}
    return list(dict.fromkeys(own for name in names for own in runs.get(name, [name])))


def checkpoints_of(names: Sequence[str]) -> list[tuple[str, int] | None]:
    """Each name's training run and step, if it has them."""
    runs = training_runs(names).items()
    found = {name: (run, step) for run, steps in runs for name, step in steps.items()}
    return [found.get(name) for name in names]


def existing_file(key: str, typed: str) -> str:
    path = Path(typed).expanduser()
    if path.is_file():
        return str(path)
    siblings = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    close = [] if path.is_dir() else difflib.get_close_matches(path.name, siblings, n=1)
    fix = f"did you mean {path.parent / close[0]}?" if close else "check the path"
    raise InputError(f"config key `{key}`: {typed} is not a file; {fix}")

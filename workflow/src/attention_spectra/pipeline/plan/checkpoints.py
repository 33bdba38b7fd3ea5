"""Finds the checkpoints of training runs among a list of models, by the steps in their names."""

import glob
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from attention_spectra.core.errors import InputError

# As in run/checkpoint-500, pythia-70m@step1000 and OLMo-2@stage1-step1000-tokens5B.
_CHECKPOINT = re.compile(
    r"(?P<prefix>.*)(?<![a-z])(?:checkpoint|ckpt|step|iter)[-_=]?(?P<step>\d+)(?!\d*[a-z])",
    re.IGNORECASE,
)


def expand_patterns(models: Iterable[str], key: str = "models") -> Iterator[str]:
    """Replace a pattern such as `run/checkpoint-*` by the folders that match, in numeric order."""
    for model in models:
        path = Path(model).expanduser()
        if path.exists() or not re.search(r"[*?[]", model):
            yield model
            continue
        folders = [match for match in glob.glob(str(path)) if Path(match).is_dir()]  # noqa: PTH207
        if not folders:
            raise InputError(f"config key `{key}`: no folder matches {model}; check the path")
        yield from sorted(folders, key=_with_padded_numbers)


def training_runs(models: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each run with several checkpoints among these models: their steps, in rising order."""
    by_prefix: dict[str, dict[str, int]] = {}
    for model in models:
        if match := _CHECKPOINT.match(model):
            by_prefix.setdefault(match["prefix"], {})[model] = int(match["step"])
    by_prefix = {prefix: run for prefix, run in by_prefix.items() if len(set(run.values())) > 1}
    labels = [Path(prefix.rstrip("@-_. ")).name or "checkpoints" for prefix in by_prefix]
    runs = {}
    for label, (prefix, steps) in zip(labels, by_prefix.items(), strict=True):
        distinct_label = label if labels.count(label) == 1 else prefix
        runs[distinct_label] = {
            model: steps[model] for model in sorted(steps, key=steps.__getitem__)
        }
    return runs


def in_training_order(models: Sequence[str]) -> list[str]:
    """Put each run's checkpoints together by step, where the first of them stood."""
    run_of = {model: steps for steps in training_runs(models).values() for model in steps}
    ordered: dict[str, None] = {}
    for model in models:
        if model not in ordered:
            ordered |= dict.fromkeys(run_of.get(model, [model]))
    return list(ordered)


def checkpoints_of(models: Sequence[str]) -> list[tuple[str, int] | None]:
    """Each model's training run and step, or None if it is no checkpoint."""
    runs = training_runs(models)
    checkpoints = {model: (run, step) for run in runs for model, step in runs[run].items()}
    return [checkpoints.get(model) for model in models]


def _with_padded_numbers(name: str) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)

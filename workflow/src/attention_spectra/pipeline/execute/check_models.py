"""Checks the device and each reading on standard input, without fetching any weights."""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError
from attention_spectra.core.prompt import Prompt
from attention_spectra.llm.models import hub
from attention_spectra.llm.models.building import require
from attention_spectra.llm.models.loading import fitting_device
from attention_spectra.llm.models.source import ModelSource
from attention_spectra.llm.stored import Speller, described, shared_words
from attention_spectra.pipeline.cache.lookup import open_store, planned_trials
from attention_spectra.pipeline.execute.check_files import graph_of, requested_words
from attention_spectra.pipeline.execute.interventions import check_head_counts
from attention_spectra.pipeline.execute.preflight import REFUSED

Settings = Mapping[str, Any]


@cache
def _check_model(source: ModelSource, device: str | None, dtype: str) -> None:
    places = {source.name: source.commit} | (
        {source.base: source.base_commit} if source.base else {}
    )
    for name, commit in places.items():
        if commit is None and not Path(name).expanduser().is_dir():
            raise InputError(
                f"the model {name} has walks to read that the cache lacks, and its folder is not "
                "on this machine: copy it here, or go back to the config that the cache was made by"
            )
    if source.adapted:
        require("peft", source.name)
    if device:
        fitting_device(source, device, dtype)
    for name, commit in places.items():
        if commit:
            hub.absent_weights(name, commit)


def _check_words(cache: Path, reading: Settings, keep: bool) -> Settings:
    """Gives the model's description."""
    store, asked, graph = (
        open_store(cache, reading),
        reading["vocabulary"],
        graph_of(reading["graph"]),
    )
    source = described(store, reading, keep)
    planned_trials(reading, source, graph.words, [])  # the length first, as the plainer fault
    model = Speller(source["name"], store, source, prompt=Prompt(**asked["prompt"]), keep=keep)
    words = shared_words([model], graph.words, requested_words(asked))
    planned_trials(reading, {**source, "context": model.context(words)}, words, [])
    return source


def _check_reading(cache: Path, reading: Settings, device: str | None) -> Settings:
    """Gives its model's description."""
    source = _check_words(cache, reading, keep=False)
    if "counts" in (reading["ablation"] or {}) and source["heads"]:
        check_head_counts(reading["ablation"], source["blocks"] * source["heads"])
    _check_model(ModelSource(**source), device, reading["dtype"])
    return source


def check(
    cache: Path, device: str | None, readings: Sequence[Settings], dry_run: bool
) -> dict[str, Settings]:
    """Gives the models' descriptions by identity, for a dry run keeps none in the store."""
    if device:
        choose_device(device)
    sources, unchecked = {}, set()
    for reading in readings:
        try:
            sources[reading["identity"]] = _check_reading(cache, reading, device)
        except hub.Unreachable:
            if not dry_run:
                raise
            unchecked.add(reading["model"])
    for model in sorted(unchecked):
        print(f"notice: {model} is not a folder or in the local cache: a run will ask the hub")
    for reading in [] if dry_run else readings:  # so that the first jobs need no transformers
        _check_words(cache, reading, keep=True)
    return sources


if __name__ == "__main__":
    order = json.load(sys.stdin)
    try:
        print(json.dumps(check(**order | {"cache": Path(order["cache"])})))
    except InputError as error:
        print(error)
        sys.exit(REFUSED)

"""Finds a model's stored record of each trial in a `walks` entry."""

from collections.abc import Iterable
from dataclasses import dataclass

from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.store import Store, StoredRecord
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph


@dataclass(frozen=True)
class Lookup:
    trial: Trial
    key: str
    record: StoredRecord | None  # None if the model has yet to read the trial


def look_up(
    store: Store, source: ModelSource, dtype: str, graph: Graph, trials: Iterable[Trial]
) -> list[Lookup]:
    """`dtype` is the config's `probe.dtype`, which says in which precision a record will do."""
    keyed = [(trial, trial.key(graph.steps, source)) for trial in trials]
    return [Lookup(trial, key, store.record(key, dtype)) for trial, key in keyed]

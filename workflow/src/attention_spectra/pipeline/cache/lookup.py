"""A reading: one model on one design's walks. Which of its trials has the store, and which not?

Jobs ask this of their inputs' files. The plan asks it of the settings alone, before any job, and
imports NumPy only once it has to.
"""

import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attention_spectra.compat.cache_0_1 import Release
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.core.store import DESCRIPTION, STORE, Found, Store, context_key, words_key
from attention_spectra.pipeline.execute.check_files import graph_of, requested_words
from attention_spectra.pipeline.plan.keys import packages
from attention_spectra.pipeline.plan.measurement_version import RELEASE
from attention_spectra.pipeline.plan.walk_file import walks_of

if TYPE_CHECKING:
    from attention_spectra.core.record import Record
    from attention_spectra.core.trial import Trial
    from attention_spectra.graphs.graph import Graph

Settings = Mapping[str, Any]
Lookup = tuple["Trial", str, Found | None]  # a trial, its key, and its record if there is one
_release = cache(Release)


def open_store(cache: Path, model: Settings) -> Store:
    """`model` has an `identity`, and for more than the description, `versions` and a `dtype`."""
    versions = model.get("versions", [])
    release = _release(cache, model["identity"], RELEASE in versions)
    folder, dtype = cache / STORE / model["identity"], model.get("dtype", "auto")
    return Store(folder, versions, dtype, release.facts, release.records)


def look_up(
    store: Store,
    source: Settings,
    graph: "Graph",
    trials: Iterable["Trial"],
    ablation: Settings | None,
    placements: Collection[int] | None = None,
) -> Iterator[Lookup]:
    """The trials of these placements, or of all; under an `ablation`, with the model changed.

    Changes rest on every placement's intact record, so while one is missing, it alone is named.
    """

    def looked_up(trial: "Trial") -> Lookup:
        key = trial.key(graph.steps, source)
        return trial, key, store.record(key)

    if ablation:
        from attention_spectra.core.arrays import load
        from attention_spectra.core.record import Record
        from attention_spectra.pipeline.execute.interventions import changed_trials

        clean, intact = [trial for trial in trials if trial.condition == "clean"], []
        for trial, key, found in map(looked_up, clean):
            if found is None:
                yield trial, key, None
                return
            intact.append(load(found.file, Record))
        trials = changed_trials(graph, clean, intact, ablation)
    yield from (looked_up(t) for t in trials if placements is None or t.placement in placements)


def planned_trials(
    reading: Settings, source: Settings, words: Iterable[str], placements: Iterable[int] | None
) -> Iterator["Trial"]:
    """What the reading's jobs `vocabulary` and `walks` would make."""
    from attention_spectra.graphs.designs import designed_trials
    from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length

    asked, graph = reading["vocabulary"], graph_of(reading["graph"])
    limits = graph, source["context"], source["name"], asked["length_key"]
    vocabulary = Vocabulary(tuple(words), fitting_length(asked["length"], *limits), asked["prompt"])
    own = walks_of(graph, reading["walks"])
    return designed_trials(graph, vocabulary, reading["walks"], placements, own)


def timed_reading(
    read: Callable[["Graph", "Trial"], "Record"], graph: "Graph", trial: "Trial", model: str
) -> tuple["Record", dict[str, Any]]:
    """A trial's record, and what the store keeps beside it."""
    started = time.perf_counter()
    record = read(graph, trial)
    return record, {
        "rule": "ablation" if trial.silenced else "probe",
        "model": model,
        "seconds": round(time.perf_counter() - started, 2),
        "packages": packages(),
        "source": record.source,
    }


def _stored_vocabulary(cache: Path, asked: Settings, key: partial[str]) -> Settings | None:
    """The compared models' `words` and their readers' `context`, if the stores know them."""
    stores = {model["identity"]: open_store(cache, model) for model in asked["compared"]}
    own = [store.facts(key()) for store in stores.values()]
    if None in own:
        return None
    agree = len({tuple(facts["words"]) for facts in own if facts}) == 1
    identities = [model["identity"] for model in asked["compared"]]
    chosen = own[0] if agree else stores[identities[0]].facts(key(*identities))
    readers = [stores[identity] for identity in asked["readers"]]
    return _with_context(chosen, readers, Prompt(**asked["prompt"]))


def _with_context(chosen: Settings | None, readers: list[Store], prompt: Prompt) -> Settings | None:
    if chosen is None:
        return None
    key = DESCRIPTION if prompt == PLAIN else context_key(chosen["words"], prompt)
    known = [facts["context"] for store in readers if (facts := store.facts(key))]
    return {**chosen, "context": min(known)} if len(known) == len(readers) else None


def stored_records(
    cache: Path, reading: Settings, placements: Collection[int] | None = None
) -> Iterator[Found | None]:
    """Each trial's record, or None. It starts with None if the store does not know what is read.

    While a compared model's words are unknown, the records of this model's own words follow.
    """
    store = open_store(cache, reading)
    if (source := store.facts(DESCRIPTION)) is None:
        yield None
        return
    graph, ablation = graph_of(reading["graph"]), reading["ablation"]
    asked, prompt = reading["vocabulary"], Prompt(**reading["vocabulary"]["prompt"])
    key = partial(words_key, graph.words, requested_words(asked), prompt=prompt)
    if (chosen := _stored_vocabulary(cache, asked, key)) is None:
        yield None
    if chosen := chosen or _with_context(store.facts(key()), [store], prompt):
        limits = {**source, **chosen}
        trials = planned_trials(reading, limits, chosen["words"], None if ablation else placements)
        yield from (f for *_, f in look_up(store, source, graph, trials, ablation, placements))

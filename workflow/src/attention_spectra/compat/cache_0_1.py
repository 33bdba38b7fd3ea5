"""Finds the records that release 0.1 left in a cache, under the keys of today's store.

That release's entries do not say what they were made from, but their names hash it. So an entry's
inputs are found by trying candidates until the hash matches, which also shows that the code was
unmodified. The files are read where they lie. NumPy is imported only if there are any.
"""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from attention_spectra.compat.identities import MODEL_CODE_0_1
from attention_spectra.core.digests import digest
from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.store import DESCRIPTION, Note, StoredRecord, words_key

# For each rule of that release: the hash of its code, and the parameters that were in its key.
CODE = {
    "model": MODEL_CODE_0_1,
    "vocabulary": "16c77bb3723f013c",
    "probe": "85dc0bd3814e9a23",
    "ablation": "ef085a31b7a414ef",
}
KEYED_PARAMS = {
    "vocabulary": ("words", "length"),
    "probe": ("device", "dtype"),
    "ablation": ("device", "dtype", "counts", "seed"),
}
RULES_WITH_RECORDS = ("probe", "ablation")
GRAPH_RULES, WALK_RULES = ("family_graph", "file_graph"), ("walks", "experiment_walks")
Inputs = dict[str, list[Path]]  # a job's input entries, by role


def is_from_0_1(entry: Path) -> bool:
    metadata = read_metadata(entry)
    return "params" in metadata and "files" not in metadata


def is_needed_to_adopt(entry: Path) -> bool:
    """Whether this entry holds that release's records, or tells what they are records of."""
    rule = entry.parent.name
    lists_ablations = rule == "experiment" and entry.name.startswith("head_ablation-")
    is_relevant = lists_ablations or rule in (*CODE, *GRAPH_RULES, *WALK_RULES, "word_list")
    return is_relevant and is_from_0_1(entry)


@dataclass(frozen=True)
class Cache01:
    """One model's notes and records from release 0.1."""

    cache: Path
    identity: str
    adopts_records: bool  # if not, only the model's description is taken, which pins its commit

    def note(self, key: str) -> Note | None:
        return self._description if key == DESCRIPTION else self._chosen_words.get(key)

    def records(self, key: str) -> Iterator[StoredRecord]:
        for file in filter(_is_undamaged, self._record_files.get(key, ())):
            from attention_spectra.core.arrays import load
            from attention_spectra.core.record import Record

            job = read_metadata(file.parent)
            metadata = {
                "rule": file.parents[1].name,
                "seconds": job["seconds"] / len(list(file.parent.glob("*.npz"))),
                "packages": job["packages"],
                "dtype": job["params"]["dtype"],
                "source": load(file, Record).source,
            }
            yield StoredRecord(file, metadata)

    def _entries(self, *rules: str, name: str = "*") -> list[Path]:
        entries = (entry for rule in rules for entry in self.cache.glob(f"{rule}/{name}"))
        return sorted(filter(is_from_0_1, entries))

    @cached_property
    def _model_entries(self) -> list[Path]:
        return self._entries("model", name=f"*-{self.identity}")

    @cached_property
    def _description(self) -> Note | None:
        descriptions = (_read_json(entry / "model.json") for entry in self._model_entries)
        return next(filter(None, descriptions), None)

    def _jobs_of(self, rule: str, **candidates: list[list[Path]]) -> Iterator[tuple[Path, Inputs]]:
        """Yield each of this model's entries of a rule, with its inputs.

        `candidates` has the possible inputs in each role besides the model and the graph.
        """
        if not (self.adopts_records and self._description):
            return
        graphs = _singly(self._entries(*GRAPH_RULES))
        candidates = {"model": _singly(self._model_entries), "graph": graphs, **candidates}
        for entry in self._entries(rule):
            saved_params = read_metadata(entry)["params"]
            params = {name: saved_params.get(name) for name in KEYED_PARAMS[rule]}
            for choice in product(*candidates.values()):
                inputs = {role: jobs for role, jobs in zip(candidates, choice, strict=True) if jobs}
                names = {role: [job.name for job in jobs] for role, jobs in inputs.items()}
                if entry.name.endswith(digest([params, names, {}, CODE[rule]])):
                    yield entry, inputs
                    break

    @cached_property
    def _chosen_words(self) -> dict[str, Note]:
        notes: dict[str, Note] = {}
        word_lists = [[], *_singly(self._entries("word_list"))]
        for entry, inputs in self._jobs_of("vocabulary", word_list=word_lists):
            from attention_spectra.core.arrays import load
            from attention_spectra.graphs.graph import Graph
            from attention_spectra.graphs.vocabulary import Vocabulary

            graph, vocabulary = inputs["graph"][0] / "graph.npz", entry / "vocabulary.npz"
            if "word_list" in inputs:
                requested = _read_json(inputs["word_list"][0] / "words.json")
            else:
                requested = read_metadata(entry)["params"]["words"]
            if requested is None or not (_is_undamaged(graph) and _is_undamaged(vocabulary)):
                continue
            notices = entry / "notices.txt"
            lines = notices.read_text(encoding="utf-8").splitlines() if notices.exists() else []
            notes[words_key(load(graph, Graph).words, requested)] = {
                "words": load(vocabulary, Vocabulary).words,
                "notices": [line for line in lines if line.startswith("nouns stand")],
            }
        return notes

    @cached_property
    def _record_files(self) -> dict[str, list[Path]]:
        if not (self.adopts_records and self._description):
            return {}
        walks = _singly(self._entries(*WALK_RULES))
        # The one experiment that reads ablations lists the intact records that they were given.
        intact = [
            [entry for name in source["records"] if (entry := self.cache / "probe" / name).exists()]
            for experiment in self._entries("experiment", name="head_ablation-*")
            for source in read_metadata(experiment)["params"]["sources"]
        ]
        probes = self._jobs_of("probe", walks=walks)
        ablations = self._jobs_of("ablation", walks=walks, records=intact)
        files = defaultdict(list)
        for entry, inputs in (*probes, *ablations):
            for key, file in _keyed_files(entry, inputs, ModelSource(**self._description)):
                files[key].append(file)
        return files


def _keyed_files(entry: Path, inputs: Inputs, model: ModelSource) -> Iterator[tuple[str, Path]]:
    """Yield each record of a `probe` or `ablation` entry, with the key that it would have today."""
    from attention_spectra.core.arrays import load, stored_files
    from attention_spectra.core.record import Record
    from attention_spectra.core.trial import Trial
    from attention_spectra.graphs.graph import Graph
    from attention_spectra.graphs.trials import NO_SAMPLE

    graph_file = inputs["graph"][0] / "graph.npz"
    intact_files = stored_files(inputs.get("records", []), "clean")
    if not all(map(_is_undamaged, [graph_file, *intact_files])):
        return
    graph = load(graph_file, Graph)
    trials = [load(file, Trial) for file in stored_files(inputs["walks"]) if _is_undamaged(file)]
    if "records" in inputs:
        from attention_spectra.findings.extended.head_ablation import ablations

        params = read_metadata(entry)["params"]
        settings = {"ablation": "zero", "ablated_heads": params["counts"], "ablated_shares": []}
        intact = [load(file, Record) for file in intact_files]
        trials = [
            replace(trial, condition=condition, intervention=ablation)
            for trial in trials
            if trial.condition == "clean"
            for condition, ablation in ablations(intact, trial.placement, params | settings)
        ]
    for trial in trials:
        # Every placement kept its tokens' states then, which does no harm where none are wanted.
        for wanted in (trial, replace(trial, sample_positions=NO_SAMPLE)):
            yield wanted.key(graph.steps, model), entry / trial.file_name


def _is_undamaged(file: Path) -> bool:
    """Check an `.npz` file by its own checksums, since that release listed no hashes."""
    try:
        with zipfile.ZipFile(file) as archive:
            is_undamaged = archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        is_undamaged = False
    if not is_undamaged and file.exists():
        notice(f"{file} is damaged, so it is not used")
    return is_undamaged


def _singly(entries: Sequence[Path]) -> list[list[Path]]:
    return [[entry] for entry in entries]


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None

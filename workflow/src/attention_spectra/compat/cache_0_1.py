"""What commit 5dbe2f3 left in a cache, read where it lies, under the store's keys.

Its entries do not say what they were made from, but their names hash it. So an entry's inputs are
found by trying candidates until the hash matches, which also shows that the code was unmodified.
"""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import digest
from attention_spectra.core.entries import read_about
from attention_spectra.core.errors import notice
from attention_spectra.core.store import DESCRIPTION, Found, words_key

# The digests of that commit's code, by stage.
CODE = {
    "model": "25a740f64a46aae3",
    "vocabulary": "16c77bb3723f013c",
    "probe": "85dc0bd3814e9a23",
    "ablation": "ef085a31b7a414ef",
}
PASSES = ("probe", "ablation")
GRAPHS, WALKS = ("family_graph", "file_graph"), ("walks", "experiment_walks")
Inputs = dict[str, list[Path]]


def model_identity(hub_ids: Mapping[str, Any], folder_digests: Mapping[str, str]) -> str:
    """That commit's key for a model, which the store goes on using."""
    return digest([hub_ids, {}, folder_digests, CODE["model"]])


def is_from_release(entry: Path) -> bool:
    about = read_about(entry)
    return "params" in about and "files" not in about


def is_needed_to_adopt(entry: Path) -> bool:
    stage = entry.parent.name
    lists_ablations = stage == "experiment" and entry.name.startswith("head_ablation-")
    adopting = lists_ablations or stage in (*CODE, *GRAPHS, *WALKS, "word_list")
    return adopting and is_from_release(entry)


def _is_sound(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            sound = archive.testzip() is None
    except (OSError, zipfile.BadZipFile):
        sound = False
    if not sound and file.exists():
        notice(f"{file} is damaged, so it is not used")
    return sound


@dataclass(frozen=True)
class Release:
    """One model's results. NumPy is imported only if there are any."""

    cache: Path
    identity: str
    adopted: bool  # if not, only the model's description is taken, which pins its commit

    def facts(self, key: str) -> Mapping[str, Any] | None:
        return self._description if key == DESCRIPTION else self._words.get(key)

    def records(self, key: str) -> Iterator[Found]:
        for file in filter(_is_sound, self._files.get(key, ())):
            from attention_spectra.core.arrays import load
            from attention_spectra.core.record import Record

            about = read_about(file.parent)
            shared = about["seconds"] / len(list(file.parent.glob("*.npz")))
            made = {"rule": file.parents[1].name, "seconds": shared, "packages": about["packages"]}
            how = {"dtype": about["params"]["dtype"], "source": load(file, Record).source}
            yield Found(file, made | how)

    def _entries(self, *stages: str, name: str = "*") -> list[Path]:
        entries = (entry for stage in stages for entry in self.cache.glob(f"{stage}/{name}"))
        return sorted(filter(is_from_release, entries))

    @cached_property
    def _models(self) -> list[Path]:
        return self._entries("model", name=f"*-{self.identity}")

    @cached_property
    def _description(self) -> Mapping[str, Any] | None:
        return next(filter(None, (_json(entry / "model.json") for entry in self._models)), None)

    def _made(self, stage: str, keyed: str, **more: list[Any]) -> Iterator[tuple[Path, Inputs]]:
        """Each entry of this model, with its inputs. `more` has the candidates for further ones."""
        if not (self.adopted and self._description):
            return
        choices = {"model": _each(self._models), "graph": _each(self._entries(*GRAPHS)), **more}
        for entry in self._entries(stage):
            params = {name: read_about(entry)["params"].get(name) for name in keyed.split()}
            for chosen in product(*choices.values()):
                inputs = {role: jobs for role, jobs in zip(choices, chosen, strict=True) if jobs}
                names = {role: [job.name for job in jobs] for role, jobs in inputs.items()}
                if entry.name.endswith(digest([params, names, {}, CODE[stage]])):
                    yield entry, inputs
                    break

    @cached_property
    def _words(self) -> dict[str, Mapping[str, Any]]:
        found: dict[str, Mapping[str, Any]] = {}
        lists = [[], *_each(self._entries("word_list"))]
        for entry, inputs in self._made("vocabulary", "words length", word_list=lists):
            from attention_spectra.core.arrays import load
            from attention_spectra.graphs.graph import Graph
            from attention_spectra.graphs.vocabulary import Vocabulary

            graph, chosen = inputs["graph"][0] / "graph.npz", entry / "vocabulary.npz"
            listed = [_json(folder / "words.json") for folder in inputs.get("word_list", [])]
            if _is_sound(graph) and _is_sound(chosen) and all(listed):
                requested = listed[0] if listed else read_about(entry)["params"]["words"]
                said = entry / "notices.txt"
                lines = said.read_text(encoding="utf-8").splitlines() if said.exists() else []
                found[words_key(load(graph, Graph).words, requested)] = {
                    "words": load(chosen, Vocabulary).words,
                    "notices": [line for line in lines if line.startswith("nouns stand")],
                }
        return found

    @cached_property
    def _files(self) -> dict[str, list[Path]]:
        walks = _each(self._entries(*WALKS))
        # The one experiment that reads ablations lists the intact records that they were given.
        intact = [
            [entry for name in source["records"] if (entry := self.cache / "probe" / name).exists()]
            for experiment in self._entries("experiment", name="head_ablation-*")
            for source in read_about(experiment)["params"]["sources"]
        ]
        files = defaultdict(list)
        for entry, inputs in (
            *self._made("probe", "device dtype", walks=walks),
            *self._made("ablation", "device dtype counts seed", walks=walks, records=intact),
        ):
            for key, name in self._keys(entry, inputs):
                files[key].append(entry / name)
        return files

    def _keys(self, entry: Path, inputs: Inputs) -> Iterator[tuple[str, str]]:
        from attention_spectra.core.arrays import load, stored_files
        from attention_spectra.core.record import Record
        from attention_spectra.core.trial import Trial
        from attention_spectra.graphs.graph import Graph
        from attention_spectra.graphs.trials import NO_SAMPLE
        from attention_spectra.pipeline.execute.interventions import changed_trials

        graph, intact = inputs["graph"][0] / "graph.npz", inputs.get("records", [])
        if not all(map(_is_sound, [graph, *stored_files(intact, "clean")])):
            return
        trials = [load(file, Trial) for file in stored_files(inputs["walks"]) if _is_sound(file)]
        if intact:
            params, records = read_about(entry)["params"], stored_files(intact, "clean")
            heads = [load(file, Record) for file in records]
            trials = changed_trials(load(graph, Graph), trials, heads, params | {"change": "heads"})
        assert self._description is not None
        steps = load(graph, Graph).steps
        for trial in trials:
            # Every placement kept its tokens' states then, which does no harm where none are asked.
            for asked in (trial, replace(trial, sample_positions=NO_SAMPLE)):
                yield asked.key(steps, self._description), trial.file_name


def _each(entries: list[Path]) -> list[list[Path]]:
    return [[entry] for entry in entries]


def _json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None

"""What each job is expected to take, from its settings. `resources` has the generous requests.

Seconds are those of one core of an AMD EPYC (Zen 4). docs/benchmarks.md says how far off they are.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any

from attention_spectra.core.store import DESCRIPTION
from attention_spectra.pipeline.cache.lookup import open_store, stored_records
from attention_spectra.pipeline.execute.check_files import graph_of
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.resources import (
    FLOPS,
    Sizes,
    pass_bytes,
    pass_flops,
    record_bytes,
    weight_bytes,
)
from attention_spectra.pipeline.plan.jobs import Job, Plan

Settings = Mapping[str, Any]

START, TORCH_START = 1.0, 4.0  # seconds for a job's imports
PROCESS_BYTES, TORCH_BYTES = 2e8, 5e8
CORE_FLOPS, THREAD_POWER = 6.5e10, 0.8  # n threads are n^0.8 times as fast as one
STEP_SECONDS, NUMBER_SECONDS = 2e-4, 1.3e-8  # of training: a step, and each number in its prompts
CHANGED_TRIALS = {"heads": 6, "attention": 5, "modes": 3}  # of a clean walk, at each level


@dataclass(frozen=True)
class Cost:
    seconds: float = START
    memory: float = PROCESS_BYTES
    disk: float = 1e5
    settings: str = ""  # the config keys that it grows with
    threads: int = 1
    store: Path | None = None  # where a model's job adds
    records: int = 0  # so many entries


class Costs:
    def __init__(
        self, plan: Plan, machine: Machine, threads: int, described: Mapping[str, Settings]
    ) -> None:
        """`threads` are a model's. `described` has models that the store may lack, by identity."""
        self.plan, self.machine, self.threads, self.described = plan, machine, threads, described
        self.unknown: set[str] = set()  # models whose size is not known, so that they cost nothing
        self._sizes = cache(self._trial_sizes)

    def of(self, job: Job) -> Cost:
        by_script: dict[str, Callable[[Job], Cost]] = {
            "probe": self._passes,
            "synthetic": self._synthetic,
            "walks": self._walks,
            "controls": self._controls,
            "tables": self._tables,
            "figures": _figures,
            "page": _page,
        }
        usual = _training if job.stage.startswith("pca_") else lambda _: Cost()
        return by_script.get(job.script, usual)(job)

    def _model(self, job: Job) -> Settings | None:
        return self._description(job.made_by("model")[0].params)

    def _description(self, model: Settings) -> Settings | None:
        stored = open_store(self.plan.cache, model).facts(DESCRIPTION)
        if not (found := stored or self.described.get(model["identity"])):
            self.unknown.add(model["model"])
        return found

    def _trial_sizes(self, walks: Job) -> list[Sizes]:
        """In the order of reading. Two placements are drawn, and long walks only begun."""
        from attention_spectra.graphs.designs import designed_trials
        from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length

        (asked,) = walks.made_by("vocabulary", "plain_vocabulary")
        graph = graph_of(walks.settings["graph"])
        models = [own.params for own in asked.made_by("model")]
        readers = asked.params.get("readers") or [model["identity"] for model in models]
        known = (self._description(model) for model in models if model["identity"] in readers)
        model = min(filter(None, known), key=lambda own: own["context"], default=None)
        limits = (model["context"], model["name"], asked.params["length_key"]) if model else ()
        length = fitting_length(asked.params["length"], graph, *limits)
        drawn = min(length, max(2 * len(graph.words), 256 if "walks" in walks.params else 10_000))
        vocabulary = Vocabulary(graph.words, drawn, asked.params.get("prompt"))
        first, later = (
            [
                trial.sizes | ({"length": length} if trial.sizes["length"] == drawn else {})
                for trial in designed_trials(graph, vocabulary, walks.params, at)
            ]
            for at in ([0], [1])
        )
        others = range(1, walks.params["placements"])
        return [*first, *(sizes | {"placement": at} for at in others for sizes in later)]

    def _read(self, records: Job) -> list[Sizes]:
        trials = self._sizes(records.made_by("walks", "experiment_walks")[0])
        if not (ablation := records.params.get("ablation")):
            return trials
        model = self._model(records)
        if model and model.get("heads") == 0 and ablation["change"] in ("heads", "attention"):
            return []
        levels = len(ablation.get("counts") or ablation.get("shares", [0]))
        repeats = levels * CHANGED_TRIALS.get(ablation["change"], 1)
        return [{**t, "samples": 0} for t in trials if t["clean"] for _ in range(repeats)]

    def _unread(self, job: Job) -> list[Sizes]:
        """A model reads in order, so the store has a beginning of each reading."""
        unread = []
        for reading in job.params["readings"]:
            records = next(
                own
                for own in self.plan.stage("records")
                if own.params["identity"] == job.params["identity"]
                and own.params["ablation"] == reading["ablation"]
                and reading["walks"] in (walks.name for walks in own.inputs)
            )
            chosen = reading["placements"]
            trials = [t for t in self._read(records) if not chosen or t["placement"] in chosen]
            stored = takewhile(bool, stored_records(self.plan.cache, records.settings, chosen))
            unread += trials[len(list(stored)) :]
        return unread

    def _passes(self, job: Job) -> Cost:
        idle = Cost(2 * TORCH_START, TORCH_BYTES, threads=self.threads)
        if not (model := self._model(job)) or not (trials := self._unread(job)):
            return idle
        card, weights = self.machine.cuda, weight_bytes(model, job.params["dtype"], self.machine)
        speed = FLOPS["card"] if card else CORE_FLOPS * self.threads**THREAD_POWER
        layers, width = model["blocks"] + 1, model["hidden_size"]
        means = max(t["words"] * t["windows"] for t in trials) * layers * width * 8
        working = TORCH_BYTES * 3 if card else weights + pass_bytes(trials, model)
        return replace(
            idle,
            seconds=idle.seconds + weights / 1e9 + pass_flops(trials, model) / speed,
            memory=idle.memory + working + 1.5 * means,
            disk=sum(record_bytes(trial, model) for trial in trials),
            settings="the model's size, `walk.length`, `walk.placements` or `walk.windows`",
            store=open_store(self.plan.cache, job.params).folder,
            records=len(trials),
        )

    def _walks(self, job: Job) -> Cost:
        words = sum(t["walks"] * t["length"] for t in self._sizes(job))
        each = 2e-5 if "walks" in job.params else 2e-6  # pooled walks are drawn word by word
        return Cost(START + words * each, disk=16 * words, settings=_WALK_KEYS)

    def _controls(self, job: Job) -> Cost:
        trials, stand_in = self._read(job), {"blocks": 1, "hidden_size": 512}
        seconds = sum(1e-5 * t["length"] + _pooling_seconds(t, 2, 512) for t in trials)
        disk = sum(record_bytes({**t, "samples": 0}, stand_in) for t in trials) * 2 / 3
        return Cost(START + seconds * 2 / 3, disk=disk, settings=_WALK_KEYS)

    def _synthetic(self, job: Job) -> Cost:
        own, trials = job.params, self._read(job)
        layers, deep, width = own["layers"], own["deep_layers"], own["dimension"]
        words, windows, lengths = trials[0]["words"], trials[0]["windows"], own["long_lengths"]
        matrices = {"linear": 1, "feedforward": 2}.get(own["activation"], 0) * width**2

        def simulation(length: int, depth: int, width: int, matrices: int = 0) -> float:
            token = 1.5e-7 + width * (5e-9 + 3.2e-10 * words) + 5e-11 * matrices
            return depth * (length * token + 3e-10 * matrices * width)

        read = [t for t in trials if t["windows"] > 1]  # the clean and the shuffled
        short = sum(
            simulation(t["length"], layers, width, matrices) + _pooling_seconds(t, layers, width)
            for t in read
        )
        long = sum(simulation(length, deep, width, matrices) for length in lengths)
        appendices = 6 * simulation(max(lengths) // 4, 8, 16) + 3e-6 * max(lengths)
        # A layer holds two chunks of tokens, the sampled tokens, and two sums for each window.
        states = max((layers + 1) * (2700 + 2 * windows * words), (deep + 1) * (3100 + 5 * words))
        numbers = states * width + max(layers, deep) * matrices + 3 * windows * words**2
        stored = sum(record_bytes(t, {"blocks": layers, "hidden_size": width}) for t in read)
        limits = 16 * width * (1000 + (len(lengths) + 2) * deep * words) + 12 * sum(lengths)
        return Cost(
            START + short + own["long_walks"] * (long + appendices),
            PROCESS_BYTES + 8 * numbers + 150 * max(lengths),
            stored + own["long_walks"] * limits,
            "`synthetic.dimension`, its layers or its lengths",
        )

    def _tables(self, job: Job) -> Cost:
        seconds, largest = 2 * START + 0.3 * len(job.params["findings"]), 0.0
        for records in job.made_by("records"):
            if (model := self._model(records)) and (trials := self._read(records)):
                size = sum(record_bytes(trial, model) for trial in trials)
                seconds += size * (3e-8 + 3e-10 * trials[0]["words"])
                largest = max(largest, size / 2)  # one condition's records
        return Cost(seconds, 2 * PROCESS_BYTES + largest, settings=_WALK_KEYS)


_WALK_KEYS = "`walk.length`, `walk.placements` or `walk.windows`"


def _pooling_seconds(trial: Sizes, layers: int, width: int) -> float:
    words = trial["words"]
    return trial["windows"] * words**2 * (3e-10 * words + 2e-10 * layers * width)


def _figures(job: Job) -> Cost:
    count = len(job.params["findings"])
    return Cost(2 * START + 1.2 * count, 2 * PROCESS_BYTES, 5e5 * count)


def _page(job: Job) -> Cost:
    count = sum(len(section["findings"]) for section in job.params["sections"])
    return Cost(2 * START + 0.06 * count, 2 * PROCESS_BYTES, 4e5 * count)


def _training(job: Job) -> Cost:
    """Prompts are drawn in blocks, and the plan refuses those that would outgrow memory."""
    own = job.params
    runs, dimension = (own.get("draws", {}).get(key, 0) for key in ("runs", "dimension"))
    steps, numbers, disk = 0.0, 0.0, 1e6

    def sgd(count: int, size: float) -> None:
        nonlocal steps, numbers
        steps, numbers = steps + count, numbers + count * size

    if softmax := own.get("softmax"):
        sgd(softmax["steps"], runs * dimension * softmax["batch"] * softmax["length"])
        linear = own["linear"]
        for length in {linear["length"], *linear["other_lengths"]}:
            sgd(linear["steps"], runs * dimension * linear["batch"] * length)
        sgd(1, runs * dimension * linear["check_prompts"] * linear["length"])
        steps = 2 * steps + own["infinite"]["steps"]  # each is repeated on its exact risk
    elif job.stage == "pca_wishart":
        sizes = (own["wishart"][key] for key in ("covariances", "prompts", "length", "degrees"))
        sgd(2 * own["wishart"]["steps"], runs * math.prod(sizes))
    elif sweeps := own.get("sweeps"):
        from attention_spectra.pca.descent import checkpoints

        for length in sweeps["lengths"]:
            sgd(2 * sweeps["steps"], runs * dimension * sweeps["batch"] * length)
        for size in sweeps["dimensions"]:
            sgd(2 * sweeps["dimension_steps"], sweeps["dimension_runs"] * size)
        kept = len(checkpoints(sweeps["dimension_steps"])) + 1  # and the target
        disk += 16 * kept * sweeps["dimension_runs"] * sum(sweeps["dimensions"])
    elif limits := own.get("limits"):
        draws = limits["samples"] + 3 * dimension * limits["prompts"]
        sgd(1, runs * draws * sum(limits["lengths"]))
        disk += 8 * runs * dimension * limits["samples"] * len(limits["lengths"])
    elif tables := own.get("tables"):
        from attention_spectra.readers.samples import load_samples

        rows, columns = load_samples(own["table"], **own["reading"]).shape
        size = tables["runs"] * tables["batch"] * tables["length"] * min(rows, columns)
        sgd(2 * tables["components"] * tables["steps"], size / 3)  # rows are looked up, not drawn
    else:
        steps = 4500 * runs  # the landscapes' descents; a table's components alone take none
    seconds = TORCH_START + STEP_SECONDS * steps + NUMBER_SECONDS * numbers
    return Cost(seconds, TORCH_BYTES, disk, "the steps and sizes under `pca`")

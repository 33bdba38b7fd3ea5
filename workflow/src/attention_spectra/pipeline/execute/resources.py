"""What jobs ask of a machine. The estimates are generous: a job that runs out is killed."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.entries import is_whole
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.plan.jobs import Job

CARD_MB = 40_000
CLUSTER_THREADS = {"cuda": 4, "cpu": 8}
FLOPS = {"card": 1e13, "thread": 1e10}  # sustained per second
LOADED_MB_PER_MINUTE = 3000
CHANGES = 6  # of the model on one walk: at most, for each number of heads
# Stand-ins for a dry run, in which the model may not be resolved yet.
UNRESOLVED = {"parameters": 10**9, "blocks": 16, "hidden_size": 2048}
USUAL_TRIAL = {"walks": 1, "length": 2560, "words": 16, "windows": 8}
CLOUD_LAYERS = 4

Sizes = Mapping[str, int]  # `Trial.sizes`


@dataclass(frozen=True)
class Request:
    gpu: int
    mem_mb: int
    runtime: int  # minutes


def model_threads(machine: Machine, cores: int | None) -> int:
    """Locally, more than half of the cores, so that one model is in memory at a time."""
    if machine.cluster:
        return CLUSTER_THREADS["cuda" if machine.cuda else "cpu"]
    return (cores or 1) // 2 + 1 if machine.cuda else cores or 1


def record_bytes(trial: Sizes, model: Mapping[str, Any]) -> int:
    """On disk, where a word's two states each take no more numbers than there are words."""
    layers, width = model["blocks"] + 1, model["hidden_size"]
    numbers = width if trial.get("full_width") else min(trial["words"], width)
    means = 2 * layers * trial["windows"] * trial["words"] * numbers
    states = (layers if trial["every_layer"] else CLOUD_LAYERS) * trial["samples"] * width
    heads = 200 * model["blocks"] * model.get("heads", 0)
    return int(4 * (means + states) + heads + 20 * trial["walks"] * trial["length"])


def weight_bytes(model: Mapping[str, Any], dtype: str, machine: Machine) -> float:
    half = dtype in ("bfloat16", "float16") or (dtype == "auto" and machine.cuda)
    return model["parameters"] * (model.get("bits", 0) / 8 or (2 if half else 4))


def _tokens(trial: Sizes) -> int:
    return trial["length"] * trial.get("word_tokens", 1)


def pass_bytes(trials: Sequence[Sizes], model: Mapping[str, Any]) -> float:
    """A block's working tensors come to about 30 float32 copies of its input, and 3 of any map."""
    tokens = max(map(_tokens, trials))
    return tokens * model["hidden_size"] * 120 + 12 * model.get("whole_maps", 0) * tokens**2


def pass_flops(trials: Sequence[Sizes], model: Mapping[str, Any]) -> float:
    attending = 2 * model["hidden_size"] * model["blocks"]
    return sum(
        2 * t["walks"] * _tokens(t) * (model["parameters"] + _tokens(t) * attending) for t in trials
    )


def model_request(job: Job, machine: Machine, threads: int) -> Request:
    """From the results of the job's inputs, which exist by the time that it is submitted."""
    model = _stored(job.made_by("model")[0].path / "model.json") or UNRESOLVED
    blocks, width, trials = model["blocks"], model["hidden_size"], list(_trials(job))
    weights_mb = weight_bytes(model, job.params["dtype"], machine) / 1e6
    pass_mb, flops = pass_bytes(trials, model) / 1e6, pass_flops(trials, model)
    record_mb = max(t["words"] * t["windows"] for t in trials) * (blocks + 1) * width * 8 / 1e6
    cards = int(machine.cuda)
    if cards and machine.cluster and ":" not in machine.device:
        cards = math.ceil((1.2 * weights_mb + pass_mb) / CARD_MB)
    speed = FLOPS["card"] if cards else FLOPS["thread"] * threads
    return Request(
        gpu=cards,
        mem_mb=math.ceil(3000 + 1.5 * weights_mb + pass_mb + 4 * record_mb),
        runtime=math.ceil(15 + weights_mb / LOADED_MB_PER_MINUTE + flops / speed / 60),
    )


def _trials(job: Job) -> Iterator[Sizes]:
    by_name = {walks.name: walks for walks in job.made_by("walks", "experiment_walks")}
    for reading in job.params["readings"]:
        walks, ablation = by_name[reading["walks"]], reading["ablation"]
        placements = reading["placements"] or range(walks.params["placements"])
        length = walks.settings["vocabulary"]["length"]
        usual = USUAL_TRIAL if length == "auto" else USUAL_TRIAL | {"length": length}
        guessed = [usual | {"placement": at, "clean": not k} for at in placements for k in range(3)]
        for trial in _stored(walks.path / "sizes.json") or guessed:
            levels = ablation and len(ablation.get("counts") or ablation.get("shares", [0]))
            repeats = trial["clean"] * CHANGES * levels if ablation else 1
            yield from [trial] * (repeats * (trial["placement"] in placements))


def _stored(file: Path) -> Any:
    return json.loads(file.read_bytes()) if is_whole(file.parent) else None

"""What jobs ask of a machine. The estimates are generous: a job that runs out is killed."""

import json
import math
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from attention_spectra.plan.jobs import Job
from attention_spectra.plan.machine import Machine

CARD_MB = 40_000
CLUSTER_THREADS = {"cuda": 4, "cpu": 8}
FLOPS = {"card": 1e13, "thread": 1e10}  # sustained per second
LOADED_MB_PER_MINUTE = 3000
ABLATIONS_PER_COUNT = 4  # three kinds of heads, and random ones
# Stand-ins for a dry run, in which the model may not be resolved yet.
UNRESOLVED = {"parameters": 10**9, "blocks": 16, "hidden_size": 2048}
USUAL_LENGTH, USUAL_WORDS, USUAL_WINDOWS = 2560, 16, 8


@dataclass(frozen=True)
class Request:
    gpu: int
    mem_mb: int
    runtime: int  # minutes


@dataclass(frozen=True)
class _Reading:
    """One trial's sizes."""

    walks: int
    length: int
    means: int  # words × windows


def gpus(device: str) -> int:
    """For attention-PCA jobs, which are too small to queue for a card unless one is named."""
    return int(device.startswith("cuda"))


def model_threads(machine: Machine, cores: int | None) -> int:
    """Locally, more than half of the cores, so that one model is in memory at a time."""
    if machine.cluster:
        return CLUSTER_THREADS["cuda" if machine.cuda else "cpu"]
    return (cores or 1) // 2 + 1 if machine.cuda else cores or 1


def model_request(job: Job, machine: Machine, threads: int) -> Request:
    """From the results of the job's inputs, which exist by the time that it is submitted."""
    resolved = job.inputs["model"][0].path / "model.json"
    model = json.loads(resolved.read_bytes()) if resolved.exists() else UNRESOLVED
    blocks, width, readings = model["blocks"], model["hidden_size"], _readings(job)
    dtype = job.params["dtype"]
    half = dtype in ("bfloat16", "float16") or (dtype == "auto" and machine.cuda)
    weights_mb = model["parameters"] * (2 if half else 4) / 1e6
    # A block's working tensors come to about 30 float32 copies of its input.
    pass_mb = max(reading.length for reading in readings) * width * 120 / 1e6
    record_mb = max(reading.means for reading in readings) * (blocks + 1) * width * 4 / 1e6
    cards = int(machine.cuda)
    if cards and machine.cluster and ":" not in machine.device:
        cards = math.ceil((1.2 * weights_mb + pass_mb) / CARD_MB)
    flops = sum(
        reading.walks
        * reading.length
        * 2
        * (model["parameters"] + 2 * reading.length * width * blocks)
        for reading in readings
    )
    speed = FLOPS["card"] if cards else FLOPS["thread"] * threads
    return Request(
        gpu=cards,
        mem_mb=math.ceil(3000 + 1.5 * weights_mb + pass_mb + 4 * record_mb),
        runtime=math.ceil(15 + weights_mb / LOADED_MB_PER_MINUTE + flops / speed / 60),
    )


def _readings(job: Job) -> list[_Reading]:
    (walks,) = job.inputs["walks"]
    ablated = job.stage == "ablation"
    readings = [_stored(file) for file in walks.path.glob("clean.*.npz" if ablated else "*.npz")]
    if not readings:
        length = walks.inputs["vocabulary"][0].params["length"]
        length = USUAL_LENGTH if length == "auto" else length
        usual = _Reading(1 if ablated else 3, length, USUAL_WORDS * USUAL_WINDOWS)
        readings = [usual] * len(walks.params["placements"])
    return readings * (ABLATIONS_PER_COUNT * len(job.params["counts"]) if ablated else 1)


def _stored(trial: Path) -> _Reading:
    """Read without numpy, which Snakemake's own environment may lack."""
    with zipfile.ZipFile(trial) as archive:
        (walks, length), (windows, _) = (_shape(archive, name) for name in ("walks", "windows"))
        text = archive.read("fields.npy").partition(b"\n")[2].decode("utf-32-le")
    return _Reading(walks, length, len(json.loads(text)["words"]) * windows)


def _shape(archive: zipfile.ZipFile, name: str) -> list[int]:
    with archive.open(f"{name}.npy") as array:
        return [
            int(size) for size in re.findall(rb"\d+", array.readline().partition(b"'shape'")[2])
        ]

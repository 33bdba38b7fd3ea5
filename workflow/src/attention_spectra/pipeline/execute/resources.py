"""What a job that runs a language model needs: threads, GPUs, memory, disk and time.

The amounts follow from the model's description and the sizes of its trials. A cluster is asked for
generous ones, because it kills a job that runs out.
"""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from attention_spectra.core.hardware import memory_bytes
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.speeds import GPU_FLOPS, WEIGHTS_SHARE, streaming_seconds
from attention_spectra.core.trial_size import (
    MAX_LOG_PROBABILITIES,
    TrialSize,
    fit_two_lanes,
    load_sizes,
)
from attention_spectra.llm.models.precision import checkpoint_dtype
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.params.models import ProbeParams
from attention_spectra.pipeline.plan.jobs import Job

GPU_MB = 40_000  # the memory that a cluster's GPU is assumed to have
CLUSTER_THREADS = {"cuda": 4, "cpu": 8}
THREAD_FLOPS = 1e10  # sustained per second, at the least
LOADED_MB_PER_MINUTE = 3000
SLOW_DISK = 10  # how many times slower a cluster's shared files may stream
USUAL_STREAMED_SHARE = 0.2  # for a model that an earlier release described
SAMPLED_LAYERS = 4  # at which a record usually keeps the states of single tokens


@dataclass(frozen=True)
class Request:
    """Snakemake's resources of these names."""

    gpu: int
    mem_mb: int
    runtime: int  # minutes


def model_threads(machine: Machine, cores: int | None) -> int:
    """On one machine, more than half of the cores, so that one model is in memory at a time."""
    if machine.cluster:
        return CLUSTER_THREADS["cuda" if machine.cuda else "cpu"]
    cores = cores or 1
    return cores // 2 + 1 if machine.cuda else cores


def record_bytes(trial: TrialSize, blocks: int, width: int, heads: int = 0) -> int:
    """A record's size on disk. Unless it has full width, a word's mean has one number per word."""
    layers = blocks + 1
    mean_width = width if trial.full_width else min(trial.words, width)
    means = 2 * layers * trial.windows * trial.words * mean_width  # plain and own-word means
    sampled_layers = layers if trial.every_layer else SAMPLED_LAYERS
    states = sampled_layers * trial.samples * width
    positions = trial.walks * trial.length
    log_probabilities = min(positions * trial.words, MAX_LOG_PROBABILITIES)
    return 4 * (means + states) + 2 * log_probabilities + 200 * blocks * heads + 20 * positions


def weight_bytes(model: ModelSource, dtype: str, machine: Machine) -> float:
    if model.bits:
        return model.parameters * model.bits / 8
    if dtype == "auto" and machine.cuda:  # before the download, assume half precision
        dtype = checkpoint_dtype(asdict(model)) or "bfloat16"
    return model.parameters * (2 if dtype in ("bfloat16", "float16") else 4)


def held_bytes(model: ModelSource, params: ProbeParams, machine: Machine) -> float:
    """The weights that are in memory at once, which are not all if the blocks will be streamed."""
    weights = weight_bytes(model, params.dtype, machine)
    room = math.inf if params.memory is None else params.memory * 1e9
    if not (machine.cluster or machine.cuda):  # a cluster is asked for what is needed
        room = min(room, WEIGHTS_SHARE * memory_bytes())
    if weights <= room or model.bits:
        return weights
    return weights * (model.streamed_parameters / model.parameters or USUAL_STREAMED_SHARE)


def pass_bytes(trials: Sequence[TrialSize], model: ModelSource, whole_on_cpu: bool) -> float:
    """A block's working tensors come to about 30 float32 copies of its input, and 3 of any map.

    A CPU that holds the whole model may run two passes at once.
    """
    tokens = max(trial.tokens for trial in trials)
    passes = 2 if whole_on_cpu and fit_two_lanes(trials, model.hidden_size) else 1
    return passes * 4 * (30 * tokens * model.hidden_size + 3 * model.whole_maps * tokens**2)


def pooling_bytes(trials: Sequence[TrialSize], model: ModelSource) -> float:
    """The sums from which a record's means are made, at the model's full width."""
    sums = max(trial.words * trial.windows for trial in trials)
    return 8 * sums * (model.blocks + 1) * model.hidden_size


def pass_flops(trials: Sequence[TrialSize], model: ModelSource) -> float:
    attention_per_pair = 2 * model.hidden_size * model.blocks
    return sum(
        2 * trial.walks * trial.tokens * (model.parameters + trial.tokens * attention_per_pair)
        for trial in trials
    )


def model_request(
    job: Job[ProbeParams], workspace: Workspace, machine: Machine, threads: int
) -> Request:
    """What a `probe` or `ablation` job asks for.

    Snakemake asks again just before it submits the job, when the inputs exist. Until then, as in a
    dry run without the model, the answer is only the fixed part.
    """
    model_entry, trials = workspace.find(job.input_from("model")), _trials(job, workspace)
    gpus, mem_mb, minutes = int(machine.cuda), 3000.0, 15.0
    if model_entry is None:
        return Request(gpus, math.ceil(mem_mb), math.ceil(minutes))
    model = ModelSource.load(model_entry)
    weights = weight_bytes(model, job.params.dtype, machine)
    weights_mb = held_bytes(model, job.params, machine) / 1e6
    is_streamed = weights_mb < weights / 1e6
    if is_streamed:
        minutes += SLOW_DISK * len(trials) * streaming_seconds(weights) / 60
    whole_on_cpu = not machine.cuda and not is_streamed
    pass_mb = pass_bytes(trials, model, whole_on_cpu) / 1e6 if trials else 0
    pooling_mb = pooling_bytes(trials, model) / 1e6 if trials else 0
    if gpus and machine.cluster and ":" not in machine.device:
        gpus = math.ceil((1.2 * weights_mb + pass_mb) / GPU_MB)
    speed = GPU_FLOPS if gpus else THREAD_FLOPS * threads
    mem_mb += 1.5 * weights_mb + pass_mb + 4 * pooling_mb
    minutes += weights_mb / LOADED_MB_PER_MINUTE + pass_flops(trials, model) / speed / 60
    return Request(gpus, math.ceil(mem_mb), math.ceil(minutes))


def _trials(job: Job[ProbeParams], workspace: Workspace) -> list[TrialSize]:
    """The sizes of the job's trials, as far as their walks have been drawn."""
    inputs = {upstream.name: upstream for upstream in job.inputs}
    trials = []
    for batch in job.params.batches:
        if entry := workspace.find(inputs[batch.walks]):
            trials += [size for size in load_sizes(entry) if size.placement in batch.placements]
    return trials

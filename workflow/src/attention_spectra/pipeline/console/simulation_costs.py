"""The expected costs of the jobs that need no language model: see `costs.py` for the units."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from attention_spectra.core.trial_size import TrialSize
from attention_spectra.pipeline.console.cost import (
    PROCESS_BYTES,
    START_SECONDS,
    TORCH_BYTES,
    TORCH_START_SECONDS,
    Cost,
)
from attention_spectra.pipeline.execute.resources import record_bytes
from attention_spectra.pipeline.params.pca import (
    GaussianParams,
    LandscapesParams,
    LimitsParams,
    SweepsParams,
    TableHeadsParams,
    TableParams,
    TrainingParams,
    WishartParams,
)

CONTROL_WIDTH = 512  # of the previous-token control's embeddings
# Training takes this long for each step, and for each number in the prompts that it draws.
STEP_SECONDS, NUMBER_SECONDS = 2e-4, 1.3e-8


def controls_cost(trials: Sequence[TrialSize]) -> Cost:
    share = 2 / 3  # the controls read the clean and the noisy walks, but not the shuffled
    seconds = sum(1e-5 * t.length + _pooling_seconds(t, 2, CONTROL_WIDTH) for t in trials)
    disk = sum(record_bytes(replace(t, samples=0), 1, CONTROL_WIDTH) for t in trials)
    return Cost(START_SECONDS + share * seconds, disk=share * disk)


def synthetic_cost(settings: Mapping[str, Any], trials: Sequence[TrialSize]) -> Cost:
    """`settings` are the config's `synthetic`."""
    if not trials:
        return Cost()
    layers, deep_layers, width = settings["layers"], settings["deep_layers"], settings["dimension"]
    lengths, long_walks = settings["long_lengths"], settings["long_walks"]
    words, windows = trials[0].words, trials[0].windows
    weights = {"linear": 1, "feedforward": 2}.get(settings["activation"], 0) * width**2  # per layer

    def simulation_seconds(length: int, depth: int, width: int, weights: int) -> float:
        per_token = 1.5e-7 + width * (5e-9 + 3.2e-10 * words) + 5e-11 * weights
        return depth * (length * per_token + 3e-10 * weights * width)

    simulated = [trial for trial in trials if trial.windows > 1]  # the clean and the shuffled
    short_runs = sum(
        simulation_seconds(t.length, layers, width, weights) + _pooling_seconds(t, layers, width)
        for t in simulated
    )
    long_runs = sum(simulation_seconds(length, deep_layers, width, weights) for length in lengths)
    appendices = 6 * simulation_seconds(max(lengths) // 4, 8, 16, 0) + 3e-6 * max(lengths)
    # A layer holds two chunks of tokens, the sampled tokens, and two sums for each window.
    states = max(
        (layers + 1) * (2700 + 2 * windows * words), (deep_layers + 1) * (3100 + 5 * words)
    )
    numbers = states * width + max(layers, deep_layers) * weights + 3 * windows * words**2
    long_run_bytes = 16 * width * (1000 + (len(lengths) + 2) * deep_layers * words)
    long_run_bytes += 12 * sum(lengths)
    return Cost(
        seconds=START_SECONDS + short_runs + long_walks * (long_runs + appendices),
        memory=PROCESS_BYTES + 8 * numbers + 150 * max(lengths),
        disk=sum(record_bytes(t, layers, width) for t in simulated) + long_walks * long_run_bytes,
        grows_with="`synthetic.dimension`, its layers or its lengths",
    )


@dataclass(frozen=True)
class _Descent:
    steps: float
    numbers_per_step: float = 0


def pca_cost(params: GaussianParams | TableParams) -> Cost:
    """Memory does not grow: prompts are drawn in blocks, and the plan refuses blocks too large."""
    seconds = sum(
        descent.steps * (STEP_SECONDS + NUMBER_SECONDS * descent.numbers_per_step)
        for descent in _descents(params)
    )
    disk = 1e6 + _stored_array_bytes(params)
    return Cost(TORCH_START_SECONDS + seconds, TORCH_BYTES, disk, "the steps and sizes under `pca`")


def _descents(params: GaussianParams | TableParams) -> list[_Descent]:
    match params:
        case LandscapesParams(runs=runs):
            return [_Descent(4500 * runs)]
        case TrainingParams(runs=runs, dimension=dimension, softmax=softmax, linear=linear):
            size = runs * dimension
            sampled = [_Descent(softmax["steps"], size * softmax["batch"] * softmax["length"])]
            for length in {linear["length"], *linear["other_lengths"]}:
                sampled.append(_Descent(linear["steps"], size * linear["batch"] * length))
            on_exact_risks = sum(descent.steps for descent in sampled) + params.infinite["steps"]
            check = _Descent(1, size * linear["check_prompts"] * linear["length"])
            return [*sampled, _Descent(on_exact_risks), check]
        case WishartParams(runs=runs, wishart=wishart):
            prompts = runs * wishart["covariances"] * wishart["prompts"]
            return [
                _Descent(2 * wishart["steps"], prompts * wishart["length"] * wishart["degrees"])
            ]
        case SweepsParams(runs=runs, dimension=dimension, sweeps=sweeps, wishart=wishart):
            per_token = runs * dimension * sweeps["batch"]
            by_length = [_Descent(2 * sweeps["steps"], per_token * n) for n in sweeps["lengths"]]
            draws = runs * wishart["covariances"] * wishart["prompts"] * wishart["degrees"]
            by_length += [_Descent(wishart["steps"], draws * n) for n in sweeps["lengths"]]
            steps, repeats = 2 * sweeps["dimension_steps"], sweeps["dimension_runs"]
            return by_length + [_Descent(steps, repeats * d) for d in sweeps["dimensions"]]
        case LimitsParams(runs=runs, dimension=dimension, limits=limits):
            draws = limits["samples"] + 3 * dimension * limits["prompts"]
            return [_Descent(1, runs * draws * sum(limits["lengths"]))]
        case TableHeadsParams(file, options, tables=tables):
            from attention_spectra.readers.samples import load_samples

            tokens = tables["runs"] * tables["batch"] * tables["length"]
            # Looking a row up takes a third of the time of drawing one.
            numbers = tokens * min(load_samples(file, **options).shape) / 3
            return [_Descent(2 * tables["components"] * tables["steps"], numbers)]
    return []


def _stored_array_bytes(params: GaussianParams | TableParams) -> float:
    match params:
        case SweepsParams(sweeps=sweeps):
            from attention_spectra.pca.descent import checkpoints

            vectors = len(checkpoints(sweeps["dimension_steps"])) + 1  # and the target
            return float(16 * vectors * sweeps["dimension_runs"] * sum(sweeps["dimensions"]))
        case LimitsParams(runs=runs, dimension=dimension, limits=limits):
            return float(8 * runs * dimension * limits["samples"] * len(limits["lengths"]))
    return 0


def _pooling_seconds(trial: TrialSize, layers: int, width: int) -> float:
    return trial.windows * trial.words**2 * (3e-10 * trial.words + 2e-10 * layers * width)

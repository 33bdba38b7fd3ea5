"""Runs trials two at a time on a CPU, each in a *lane* with half of the threads.

A forward pass is thousands of operations, and after each of them its threads wait for
one another. Two passes side by side lose less time to that.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from queue import SimpleQueue

import torch

from attention_spectra.core.trial import Trial
from attention_spectra.core.trial_size import fit_two_lanes
from attention_spectra.llm.engine.anatomy import TESTED_FAMILIES, evaluating, input_device
from attention_spectra.llm.models.streaming import is_streamed
from attention_spectra.llm.trials import TrialRunner

Work = Callable[[TrialRunner, str, Trial], None]  # is given a runner, a trial's key and the trial


def one_by_one(work: Work, runner: TrialRunner, trials: Mapping[str, Trial]) -> Iterator[None]:
    """Do the `work` for each trial in turn, and yield as each is done."""
    for key, trial in trials.items():
        work(runner, key, trial)
        yield


def in_lanes(work: Work, runner: TrialRunner, trials: Mapping[str, Trial]) -> Iterator[None]:
    """Do the same in two lanes, where that is safe and saves time.

    A lone trial also gets half of the threads, so that a resumed run gives the same bits.
    """
    if not _suits_lanes(runner, trials):
        yield from one_by_one(work, runner, trials)
        return
    idle_runners = SimpleQueue[TrialRunner]()
    idle_runners.put(runner)
    idle_runners.put(_sharing_weights(runner))

    def work_with_idle_runner(key: str, trial: Trial) -> None:
        idle_runner = idle_runners.get()
        try:
            work(idle_runner, key, trial)
        finally:
            idle_runners.put(idle_runner)

    threads = torch.get_num_threads()
    lanes = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=((threads + 1) // 2,))
    try:
        # `evaluating` sets a switch of the whole process, which two passes would restore in turn.
        with evaluating(runner.model), lanes:
            yield from lanes.map(work_with_idle_runner, trials, trials.values())
    finally:
        torch.set_num_threads(threads)


def _suits_lanes(runner: TrialRunner, trials: Mapping[str, Trial]) -> bool:
    config, sizes = runner.model.config, [trial.size for trial in trials.values()]
    # Untested families, and quantisers, may rewrite their weights as they run.
    keeps_weights = config.model_type in TESTED_FAMILIES and not hasattr(
        config, "quantization_config"
    )
    return (
        keeps_weights
        and not is_streamed(runner.model)
        and not any(trial.edits for trial in trials.values())  # a user's function may keep state
        and torch.get_num_threads() > 1
        and input_device(runner.model).type == "cpu"
        and fit_two_lanes(sizes, config.hidden_size)
    )


def _sharing_weights(runner: TrialRunner) -> TrialRunner:
    """Copy the modules, since a pass adds hooks to them, but not their weights."""
    shared = {id(weight): weight for weight in runner.model.parameters()}
    model, tokenizer = deepcopy((runner.model, runner.tokenizer), shared)
    return replace(runner, model=model, tokenizer=tokenizer)

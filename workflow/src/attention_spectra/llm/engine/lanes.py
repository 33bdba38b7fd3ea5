"""On a CPU, reads short walks two at a time, each with half of the threads.

A short pass is thousands of small steps, and after each of them its threads wait for one another.
"""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

import torch

from attention_spectra.core.trial import Trial
from attention_spectra.llm.engine.anatomy import TESTED_FAMILIES, evaluating, input_device
from attention_spectra.llm.trials import Reader

MOST_TOKENS, MOST_WORDS = 1024, 64  # up to here, a second pass takes little memory


def _twin(reader: Reader) -> Reader:
    """It shares the weights, but has modules of its own, since a pass hangs its hooks on them."""
    shared = {id(weight): weight for weight in reader.model.parameters()}
    model, tokenizer = deepcopy((reader.model, reader.tokenizer), shared)
    return replace(reader, model=model, tokenizer=tokenizer)


def _is_small(trial: Trial) -> bool:
    sizes = trial.sizes
    return sizes["length"] * sizes["word_tokens"] <= MOST_TOKENS and sizes["words"] <= MOST_WORDS


def _can_share(reader: Reader, trials: Mapping[str, Trial]) -> bool:
    """Other families, and quantisers, may rewrite their weights as they run."""
    config = reader.model.config
    return (
        torch.get_num_threads() > 1
        and input_device(reader.model).type == "cpu"
        and config.model_type in TESTED_FAMILIES
        and not hasattr(config, "quantization_config")
        and all(map(_is_small, trials.values()))
    )


def in_lanes(
    work: Callable[[Reader, str, Trial], None], reader: Reader, trials: Mapping[str, Trial]
) -> Iterator[None]:
    """Does the `work` for each trial and its key, and yields as each is done.

    A lone trial also gets half of the threads, so that a resumed run gives the same bits.
    """
    if not _can_share(reader, trials):
        yield from map(partial(work, reader), trials, trials.values())
        return
    threads, idle = torch.get_num_threads(), SimpleQueue[Reader]()
    idle.put(reader)
    idle.put(_twin(reader))

    def with_idle_reader(key: str, trial: Trial) -> None:
        own = idle.get()
        try:
            work(own, key, trial)
        finally:
            idle.put(own)

    lanes = ThreadPoolExecutor(2, initializer=torch.set_num_threads, initargs=((threads + 1) // 2,))
    try:
        # `evaluating` sets a switch of the whole process, which two passes would restore in turn.
        with evaluating(reader.model), lanes:
            yield from lanes.map(with_idle_reader, trials, trials.values())
    finally:
        torch.set_num_threads(threads)

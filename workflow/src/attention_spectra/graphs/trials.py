"""The walks of the random-walk study, for each placement of words on nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import cloud_positions
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.own_walks import OwnWalk
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk, shuffled

NO_SAMPLE = np.empty(0, dtype=np.int64)


def placed_words(
    graph: Graph, words: tuple[str, ...], placement: int, seed: int
) -> tuple[str, ...]:
    """The word on each node. Placement 0 keeps their order, and every other shuffles them."""
    if placement == 0:
        return words
    rng = np.random.default_rng(derive_seed(seed, "placement", graph.fingerprint, placement))
    return tuple(words[index] for index in rng.permutation(len(words)))


def configured_windows(graph: Graph, length: int, settings: Mapping[str, Any]) -> Ints:
    """The windows of a walk, given the config's `windows` and `window_width` in `settings`."""
    width = None if settings["window_width"] == "auto" else settings["window_width"]
    return context_windows(length, graph, settings["windows"], width)


def study_trials(
    graph: Graph,
    vocabulary: Vocabulary,
    placement: int,
    settings: Mapping[str, Any],
    user_walks: Sequence[OwnWalk] = (),
) -> list[Trial]:
    """One placement's clean, noisy and shuffled walk.

    `settings` has the config's `seed`, `noise`, `windows` and `window_width`. If it has `sampled`,
    only that many placements keep the states of single tokens, which are large. If it has
    `conditions`, only those are kept. `user_walks`, one for each placement, replace the drawn ones.
    """
    seed, noise = settings["seed"], settings["noise"]

    def seed_of(condition: str) -> int:
        return derive_seed(seed, condition, graph.fingerprint, placement)

    nodes, length = len(graph.words), vocabulary.length
    if user_walks:
        walk = user_walks[placement]
        words = tuple(vocabulary.words[index] for index in walk.order)
        clean, noisy = walk.nodes, walk.corrupted(noise, seed_of("noisy"))
        opening_list = walk.listed
    else:
        words = placed_words(graph, vocabulary.words, placement, seed)
        clean = random_walk(graph, length, seed_of("clean"))
        noisy = random_walk(graph, length, seed_of("noisy"), noise)
        opening_list = nodes
    mixed = shuffled(clean, opening_list, seed_of("shuffled"))

    windows = configured_windows(graph, length, settings)
    keeps_tokens = "sampled" not in settings or placement < settings["sampled"]
    sample = cloud_positions(windows) if keeps_tokens else NO_SAMPLE
    trials = [
        Trial("clean", placement, words, clean[None], windows, sample),
        Trial("noisy", placement, words, noisy[None], windows[-1:], NO_SAMPLE),
        Trial("shuffled", placement, words, mixed[None], windows, NO_SAMPLE),
    ]
    if "conditions" in settings:
        trials = [trial for trial in trials if trial.condition in settings["conditions"]]
    elif placement == 0:  # each word with no context, which no placement changes
        each_word = np.arange(nodes)[:, None]
        trials.append(Trial("alone", 0, words, each_word, np.array([[0, 1]]), NO_SAMPLE))
    full_width = settings.get("full_width", False)
    weights = graph.fingerprint if user_walks else None
    prompt = vocabulary.prompt or None
    return [replace(each, full_width=full_width, weights=weights, prompt=prompt) for each in trials]


def as_text(trial: Trial) -> str:
    """A line for each walk, with a space before every word as the probe has it."""
    lines = ("".join(f" {trial.words[node]}" for node in walk) for walk in trial.walks)
    return "".join(f"{line}\n" for line in lines)

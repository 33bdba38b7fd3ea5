"""The walks that the further experiments give to a model.

A design is a function that returns the trials of one placement of words on nodes. The plan names
it in a job's `design` setting, and `DESIGNS` maps those names to the functions.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.own_walks import OwnWalk
from attention_spectra.graphs.trials import NO_SAMPLE, placed_words, study_trials
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk, random_walks, shuffled, walk_from

Settings = Mapping[str, Any]
Design = Callable[[Graph, Vocabulary, int, Settings], list[Trial]]

POOLED_WINDOWS = 12
# A ring of seven words takes every third or every second of them. With these strides, the plane
# of the ring's order is orthogonal to the plane of the words' usual order.
STRIDES = (3, 2)
APPENDED_WORDS = 64  # rounded up to a multiple of the number of nodes


def pooled(graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings) -> list[Trial]:
    """The walks of Park et al., arXiv 2501.00070: no opening list, and each from another start.

    `settings` has the number of `walks` (or "all"), the width of a `window`, and `pairs`, which
    replaces each walk by a series of independent edges.
    """
    seed, length = settings["seed"], vocabulary.length
    rng = np.random.default_rng(derive_seed(seed, "pooled", graph.fingerprint, placement))
    starts = rng.permutation(len(graph.words))[: _walk_count(graph, settings)]
    walks = walk_from(graph, starts, length, settings["pairs"], rng)
    log_spaced = np.geomspace(length, min(10, length), POOLED_WINDOWS)
    stops = np.unique(log_spaced.round().astype(np.int64))
    windows = np.column_stack([np.maximum(stops - settings["window"], 0), stops])
    words = placed_words(graph, vocabulary.words, placement, seed)
    return [Trial("clean", placement, words, walks, windows, NO_SAMPLE)]


def second_half(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings
) -> list[Trial]:
    """Several walks, averaged over their whole second half, for fits that need little noise.

    `settings` has the number of `walks`, or "all" for as many as the graph has nodes.
    """
    length = vocabulary.length
    seed = derive_seed(settings["seed"], "second half", graph.fingerprint, placement)
    walk_seeds = [derive_seed(seed, index) for index in range(_walk_count(graph, settings))]
    walks = random_walks(graph, length, walk_seeds)
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    return [Trial("clean", placement, words, walks, np.array([[length // 2, length]]), NO_SAMPLE)]


def reordered(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings
) -> list[Trial]:
    """Walks on a ring of seven words, such as the weekdays, that are not in their usual order."""
    nodes = len(graph.words)
    first, stride = placement // 2, STRIDES[placement % 2]
    order = (first + stride * np.arange(nodes)) % nodes
    words = tuple(vocabulary.words[index] for index in order)
    seed = derive_seed(settings["seed"], "reordered", graph.fingerprint, placement)
    last_window = context_windows(vocabulary.length, graph)[-1:]
    return [
        Trial(condition, placement, words, walk[None], last_window, NO_SAMPLE)
        for condition, walk in _clean_and_shuffled(graph, vocabulary.length, seed).items()
    ]


def off_walk(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings
) -> list[Trial]:
    """A walk followed by words in random order, whose previous token says nothing of the graph.

    Window 0 is the walk's last window, and the record keeps the state of each of its tokens.
    Window 1 covers the appended words.
    """
    length = vocabulary.length
    seed = derive_seed(settings["seed"], "off walk", graph.fingerprint, placement)
    appended = _appended_nodes(len(graph.words), length, seed)
    walk_length = length - len(appended)
    windows = _walk_and_appended_windows(graph, walk_length, length)
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    return [
        Trial(
            condition,
            placement,
            words,
            np.append(walk, appended)[None],
            windows,
            sample_positions=np.arange(*windows[0]),
            sample_every_layer=True,
        )
        for condition, walk in _clean_and_shuffled(graph, walk_length, seed).items()
    ]


def one_way(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings
) -> list[Trial]:
    """A walk followed by words in random order, as in `off_walk`, for a directed graph.

    The walk has no opening list, because the list's order could favour one direction.
    """
    nodes, length = len(graph.words), vocabulary.length
    seed = derive_seed(settings["seed"], "one way", graph.fingerprint, placement)
    appended = _appended_nodes(nodes, length, seed)
    walk_length = length - len(appended)
    walk = random_walk(graph, nodes + walk_length, seed)[nodes:]
    windows = _walk_and_appended_windows(graph, walk_length, length)
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    return [Trial("clean", placement, words, np.append(walk, appended)[None], windows, NO_SAMPLE)]


def noisy(graph: Graph, vocabulary: Vocabulary, placement: int, settings: Settings) -> list[Trial]:
    """One walk for each probability of a random jump in `settings["levels"]`."""
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    last_window = context_windows(vocabulary.length, graph)[-1:]
    seed = derive_seed(settings["seed"], "noise sweep", graph.fingerprint, placement)
    walks = {
        level: random_walk(graph, vocabulary.length, seed, level) for level in settings["levels"]
    }
    return [
        Trial(f"noise-{level}", placement, words, walk[None], last_window, NO_SAMPLE)
        for level, walk in walks.items()
    ]


DESIGNS: dict[str, Design] = {
    "pooled": pooled,
    "second_half": second_half,
    "reordered": reordered,
    "off_walk": off_walk,
    "one_way": one_way,
    "noisy": noisy,
}


def designed_trials(
    graph: Graph,
    vocabulary: Vocabulary,
    settings: Settings,
    placements: Iterable[int] | None = None,
    user_walks: Sequence[OwnWalk] = (),
) -> Iterator[Trial]:
    """Yield the trials of `settings["design"]` for these placements, by default for all.

    Without a design they are the random-walk study's trials, in which the `user_walks`
    replace the drawn ones.
    """
    if placements is None:
        placements = range(settings["placements"])
    for placement in placements:
        if settings.get("design"):
            trials = DESIGNS[settings["design"]](graph, vocabulary, placement, settings)
        else:
            trials = study_trials(graph, vocabulary, placement, settings, user_walks)
        for trial in trials:
            yield replace(trial, prompt=vocabulary.prompt or None)


def _walk_count(graph: Graph, settings: Settings) -> int:
    if settings["walks"] == "all":
        return len(graph.words)
    return int(settings["walks"])


def _clean_and_shuffled(graph: Graph, length: int, seed: int) -> dict[str, Ints]:
    """A random walk and its shuffled control, by the name of their condition."""
    walk = random_walk(graph, length, seed)
    control = shuffled(walk, len(graph.words), derive_seed(seed, "shuffled"))
    return {"clean": walk, "shuffled": control}


def _appended_nodes(nodes: int, length: int, seed: int) -> Ints:
    """Every node equally often, in random order. They take at most half of `length`."""
    rng = np.random.default_rng(derive_seed(seed, "appended"))
    rounds = min(math.ceil(APPENDED_WORDS / nodes), length // (2 * nodes))
    return np.concatenate([rng.permutation(nodes) for _ in range(rounds)])


def _walk_and_appended_windows(graph: Graph, walk_length: int, length: int) -> Ints:
    """The walk's last window, and a window over the words appended to it."""
    return np.array([context_windows(walk_length, graph)[-1], [walk_length, length]])

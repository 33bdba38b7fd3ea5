"""The walks of Park et al., arXiv 2501.00070: no opening list, and one for each start word."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE, placed_words
from attention_spectra.graphs.vocabulary import Vocabulary

WINDOWS = 12


def walk_from(graph: Graph, start: int, length: int, pairs: bool, rng: np.random.Generator) -> Ints:
    """With `pairs`, every other word is drawn afresh, which gives independent edges."""
    nodes, steps = len(graph.words), graph.adjacency / graph.degrees[:, None]
    walk = [start]
    while len(walk) < length:
        afresh = pairs and len(walk) % 2 == 0
        walk.append(int(rng.choice(nodes, p=None if afresh else steps[walk[-1]])))
    return np.array(walk)


def trials(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    seed, length = settings["seed"], vocabulary.length
    rng = np.random.default_rng(derive_seed(seed, "pooled", graph.fingerprint, placement))
    count = None if settings["walks"] == "all" else settings["walks"]
    starts = rng.permutation(len(graph.words))[:count]
    walks = np.stack([walk_from(graph, start, length, settings["pairs"], rng) for start in starts])
    stops = np.unique(np.geomspace(length, min(10, length), WINDOWS).round().astype(np.int64))
    windows = np.column_stack([np.maximum(stops - settings["window"], 0), stops])
    words = placed_words(graph, vocabulary.words, placement, seed)
    return [Trial("clean", placement, words, walks, windows, NO_SAMPLE)]

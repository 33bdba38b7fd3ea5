"""A walk, then the words in random order, where the previous token says nothing of the graph."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import placed_words
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk, shuffled

APPENDED = 64


def trials(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    """Window 0 is the walk's last, whose tokens are kept, and window 1 the appended words."""
    nodes, total = len(graph.words), vocabulary.length
    seed = derive_seed(settings["seed"], "off walk", graph.fingerprint, placement)
    rng = np.random.default_rng(derive_seed(seed, "appended"))
    rounds = min(math.ceil(APPENDED / nodes), total // (2 * nodes))
    appended = np.concatenate([rng.permutation(nodes) for _ in range(rounds)])
    walk = random_walk(graph, total - len(appended), seed)
    on_walk = context_windows(len(walk), graph.degrees)[-1]
    windows = np.array([on_walk, [len(walk), total]])
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    walks = {"clean": walk, "shuffled": shuffled(walk, nodes, derive_seed(seed, "shuffled"))}
    return [
        Trial(
            name,
            placement,
            words,
            np.append(start, appended)[None],
            windows,
            np.arange(*on_walk),
            True,
        )
        for name, start in walks.items()
    ]

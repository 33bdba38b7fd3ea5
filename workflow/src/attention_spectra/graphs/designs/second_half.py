"""Pooled walks, read over their whole second half, for fits that need little sampling noise."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE, placed_words
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk


def trials(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    length, count = vocabulary.length, settings["walks"]
    seed = derive_seed(settings["seed"], "second half", graph.fingerprint, placement)
    seeds = [
        derive_seed(seed, walk) for walk in range(len(graph.words) if count == "all" else count)
    ]
    walks = np.stack([random_walk(graph, length, own) for own in seeds])
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    return [Trial("clean", placement, words, walks, np.array([[length // 2, length]]), NO_SAMPLE)]

"""One walk for each level of noise."""

from collections.abc import Mapping
from typing import Any

from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE, placed_words
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk


def trials(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    words = placed_words(graph, vocabulary.words, placement, settings["seed"])
    window = context_windows(vocabulary.length, graph.degrees)[-1:]
    seed = derive_seed(settings["seed"], "noise sweep", graph.fingerprint, placement)
    walks = {
        level: random_walk(graph, vocabulary.length, seed, level) for level in settings["levels"]
    }
    return [
        Trial(f"noise-{level}", placement, words, walk[None], window, NO_SAMPLE)
        for level, walk in walks.items()
    ]

"""Seven words that have an order of their own, on a ring in another order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.graphs.walks import random_walk, shuffled

# Of seven words, every third or every second: then the two orders' planes are orthogonal.
STRIDES = (3, 2)


def trials(
    graph: Graph, vocabulary: Vocabulary, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    nodes = len(graph.words)
    order = (placement // 2 + STRIDES[placement % 2] * np.arange(nodes)) % nodes
    words = tuple(vocabulary.words[index] for index in order)
    seed = derive_seed(settings["seed"], "reordered", graph.fingerprint, placement)
    walk = random_walk(graph, vocabulary.length, seed)
    window = context_windows(len(walk), graph.degrees)[-1:]
    walks = {"clean": walk, "shuffled": shuffled(walk, nodes, derive_seed(seed, "shuffled"))}
    return [Trial(name, placement, words, w[None], window, NO_SAMPLE) for name, w in walks.items()]

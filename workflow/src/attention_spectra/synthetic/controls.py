"""What needs no learning: a previous-token embedding for geometry, a bigram counter for words."""

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import window_counts
from attention_spectra.graphs.graph import Graph

DIMENSION = 512


def bigram_predictions(graph: Graph, walk: Ints) -> tuple[Floats, Ints]:
    """At each position, from the transitions so far out of its word: their share that went to
    neighbours, and the commonest. The opening list is no walk, and is not counted."""
    words = len(graph.words)
    counts = np.zeros((words, words))
    probability, predictions = np.zeros(len(walk)), np.full(len(walk), -1)
    for position in range(words + 1, len(walk)):
        counts[walk[position - 1], walk[position]] += 1
        seen = counts[walk[position]]
        if seen.any():
            probability[position] = seen[graph.adjacency[walk[position]] > 0].sum() / seen.sum()
            predictions[position] = seen.argmax()
    return probability, predictions


def control_record(graph: Graph, trial: Trial, seed: int) -> Record:
    """Layer 0 is a random embedding, and layer 1 adds the previous token's."""
    words, walks = len(graph.words), trial.walks
    embeddings = np.random.default_rng(seed).standard_normal((words, DIMENSION))
    counts = window_counts(walks, trial.windows, words)
    pairs = np.zeros((len(trial.windows), words, words))  # (window, word, previous word)
    for window, (start, stop) in enumerate(trial.windows):
        positions = np.arange(max(start, 1), stop)
        np.add.at(pairs[window], (walks[:, positions], walks[:, positions - 1]), 1)
    present = np.where(counts > 0, counts, np.nan)[..., None]
    own = embeddings * (present / present)
    probability, predictions = zip(*(bigram_predictions(graph, w) for w in walks), strict=True)
    nothing = np.empty(0, dtype=np.int64)
    return Record(
        trial.words,
        walks,
        trial.windows,
        counts,
        np.stack([own, own + pairs / present @ embeddings]),
        nothing,
        nothing,
        np.empty((0, 0, DIMENSION)),
        neighbour_probability=np.stack(probability),
        predictions=np.stack(predictions),
    )

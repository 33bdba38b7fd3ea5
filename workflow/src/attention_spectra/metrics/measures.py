"""The five scores of a record, and `measures.tsv`, which lists them by layer and context."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.core.tsv import read_table
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import TIE, present_words, subspace_alignment
from attention_spectra.metrics.intervals import POSITIVE, SHARE, SIGNED_SHARE
from attention_spectra.metrics.own_words import own_word_states
from attention_spectra.metrics.predictions import window_accuracy, window_kl

RANGES = {
    "alignment": SHARE,
    "own_word_alignment": SHARE,
    "distance_correlation": SIGNED_SHARE,
    "accuracy": SHARE,
    "kl": POSITIVE,
}
SCORES = list(RANGES)
COLUMNS = ["subject", "graph", "condition", "placement", "layer", "context", *SCORES]


@lru_cache(maxsize=1)
def graph_distances(graph: Graph) -> Floats:
    """The fewest edges between each pair of nodes, ignoring directions and weights."""
    return np.asarray(shortest_path(graph.flow > 0, unweighted=True))


def distance_correlation(means: Floats, hops: Floats) -> float:
    """Pearson's correlation, over pairs of words, of their Euclidean distance with `hops`."""
    present = present_words(means)
    euclidean = pdist(means[present])
    on_graph = squareform(hops[np.ix_(present, present)], checks=False)
    if len(euclidean) < 3 or not np.ptp(on_graph) or np.ptp(euclidean) <= TIE * euclidean.max():
        return math.nan
    return float(np.corrcoef(euclidean, on_graph)[0, 1])


def window_scores(
    record: Record, window: int, layers: Iterable[int], graph: Graph, target: Floats
) -> list[list[float]]:
    """The `SCORES` of one window, for each of `layers`. A score that does not exist is NaN."""
    own_words = None if record.own_means is None else own_word_states(record, window, target)
    accuracy = math.nan if record.neighbour_probability is None else window_accuracy(record)[window]
    kl = math.nan if record.word_log_probabilities is None else window_kl(record, graph, window)
    hops = graph_distances(graph)
    return [
        [
            subspace_alignment(record.word_means[layer, window], target),
            math.nan if own_words is None else subspace_alignment(own_words[layer], target),
            distance_correlation(record.word_means[layer, window], hops),
            accuracy,
            kl,
        ]
        for layer in layers
    ]


def measures_table(
    subject: str, name: str, graph: Graph, target: Floats, records: Mapping[str, Sequence[Record]]
) -> pd.DataFrame:
    """One subject's rows of `measures.tsv`, for the graph called `name`.

    `records` maps each condition to its records, one for each placement.
    """
    rows = []
    for condition, placements in records.items():
        for placement, record in enumerate(placements):
            layers, windows = record.word_means.shape[:2]
            scores = [
                window_scores(record, window, range(layers), graph, target)
                for window in range(windows)
            ]
            for layer, window in np.ndindex(layers, windows):
                context = record.windows[window, 1] or math.nan  # imported word means have none
                labels = (subject, name, condition, placement, layer, context)
                rows.append((*labels, *scores[window][layer]))
    return pd.DataFrame(rows, columns=COLUMNS)


def gather_measures(folders: Sequence[Path]) -> pd.DataFrame:
    """Concatenate the `measures.tsv` of these folders."""
    tables = [read_table(folder / "measures.tsv") for folder in folders]
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)

"""How much of the words' own meaning is left in their representations."""

import math

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.subject import Subject


def semantic_correlation(means: Floats, alone: Floats, hops: Floats) -> float:
    """The rank correlation between word distances in and out of context, within each graph
    distance."""
    present = present_words(means)
    ranks = pd.DataFrame({"in": pdist(means[present]), "out": pdist(alone[present])}).rank()
    groups = squareform(hops[np.ix_(present, present)], checks=False)
    inside, outside = (ranks - ranks.groupby(groups).transform("mean")).to_numpy().T
    scale = np.linalg.norm(inside) * np.linalg.norm(outside)
    return float(inside @ outside / scale) if scale else math.nan


def semantics_evidence(subject: Subject, alone: Record) -> pd.DataFrame:
    """For each placement, the correlation in the last window minus that in the first."""
    hops = np.asarray(shortest_path(subject.graph.adjacency > 0, unweighted=True))

    # With no BOS, a word read alone is the first token, whose state is the sink's.
    shares = alone.attention_share
    alone_is_sink = shares is not None and bool(shares[..., 2].min() > 0.9999)

    def change(record: Record, layer: int) -> float:
        own = alone.word_means[layer, 0, [alone.words.index(word) for word in record.words]]
        early, late = (
            semantic_correlation(z, own, hops) for z in record.word_means[layer, [0, -1]]
        )
        return late - early

    return pd.DataFrame(
        {
            "placement": range(len(subject.clean)),
            "alone_is_sink": alone_is_sink,
            "change": list(map(change, subject.clean, subject.layers)),
            "shuffled_change": list(map(change, subject.shuffled, subject.layers)),
        }
    )

"""How the word means' power and Dirichlet energy are spread over the graph's modes."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.alignment import present_words


def mode_power(means: Floats, modes: Spectrum) -> Floats:
    """The power ‖Zᵀ D^1/2 f_i‖² of the word means Z in each mode f_i.

    The first mode is an offset that all words share, and its power is set to 0. A missing word is
    put at the others' weighted mean, where it adds to no mode.
    """
    if not (present := present_words(means)).any():
        return np.zeros(len(means))
    rows, degrees = means[present].astype(np.float64), modes.degrees[present]
    weighted = np.sqrt(degrees)[:, None] * (rows - degrees @ rows / degrees.sum())
    power = ((modes.eigenvectors[present].T @ weighted) ** 2).sum(axis=1)
    power[0] = 0
    return np.asarray(power)


def relative_energy(means: Floats, graph: Graph) -> float:
    """The mean squared distance between neighbours over that between any two words: 1 by chance."""
    present = present_words(means)
    edge_weights = squareform(graph.flow[np.ix_(present, present)], checks=False)
    squared_distances = pdist(means[present], "sqeuclidean")
    if not (edge_weights * squared_distances).any():
        return np.nan
    return float(edge_weights @ squared_distances / edge_weights.sum() / squared_distances.mean())


def low_log_odds(power: Floats, modes: Spectrum) -> Floats:
    """The logarithm of the low modes' power over the high modes', along the last axis."""
    low, high = (power[..., part].sum(axis=-1) for part in (modes.low, modes.high))
    return np.log(np.where(low > 0, low, np.nan) / np.where(high > 0, high, np.nan))

"""The compression of outer nodes in a drawing, and the chance level of own-word alignment."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import present_words, principal_axes, subspace_alignment
from attention_spectra.metrics.intervals import log_log_slope
from attention_spectra.metrics.own_words import own_word_states, pooled_tokens


def edges_are_alike(graph: Graph) -> bool:
    """Whether every edge has the same product of its ends' degrees, as on a ring or a star."""
    products = np.outer(graph.degrees, graph.degrees)[np.triu(graph.flow, 1) > 0]
    return bool(np.allclose(products, products[0], rtol=1e-9, atol=0))


def compression(means: Floats, graph: Graph) -> float:
    """The compression β: the slope of an edge's log length on log √(deg_x deg_y).

    Lengths are measured in the whitened plane of the top two principal components.
    """
    present = present_words(means)
    if edges_are_alike(graph) or present.sum() < 3:
        return math.nan
    plane, degrees = principal_axes(means[present])[0][:, :2], graph.degrees[present]
    source, target = np.nonzero(np.triu(graph.flow[np.ix_(present, present)], 1))
    lengths = np.linalg.norm(plane[source] - plane[target], axis=1)
    scale = np.sqrt(degrees[source] * degrees[target]) / degrees.max()
    return log_log_slope(scale.round(12), lengths)


def _rows_with_gram(gram: Floats) -> Floats:
    """Rows whose inner products are `gram`, once its negative eigenvalues are set to zero."""
    values, vectors = np.linalg.eigh(gram)
    return np.asarray(vectors * np.sqrt(values.clip(min=0)))


def _own_word_chance(record: Record, layers: Ints, target: Floats, rng: Generator) -> Floats:
    """For each of some permutations of the words, the best own-word alignment among `layers`."""
    states = own_word_states(record, -1, target)[layers].astype(float)
    present = present_words(states[0])
    if present.sum() < 3:
        return np.empty(0)
    _, _, inverse_normal = pooled_tokens(record, -1).regression
    variances = np.nan_to_num(record.measured("unexplained_scatter")[layers, -1]) ** 2
    draws = int(np.clip(2e8 / len(present) ** 3, 4, 400))  # a large graph's scores hardly vary
    orders = [rng.permutation(present.sum()) for _ in range(draws)]
    scores = []
    for means, variance in zip(states[:, present], variances, strict=True):
        noise_gram = variance * inverse_normal[np.ix_(present, present)]
        signal, noise = _rows_with_gram(means @ means.T - noise_gram), _rows_with_gram(noise_gram)
        permuted = (np.hstack([signal[order], noise]) for order in orders)
        scores.append([subspace_alignment(rows, target[present]) for rows in permuted])
    return np.asarray(np.max(scores, axis=0))


def own_word_null(
    records: Sequence[Record], layers: Ints, target: Floats, shared_placement: bool = False
) -> tuple[float, float]:
    """The mean and 99th percentile of the mean own-word alignment in the last window, by chance.

    A word and its predecessor are hardest to tell apart along the graph's smooth modes, so the
    regression's noise is largest there and could pass for a stored graph. The words are therefore
    permuted without their noise, which stays where it is.

    `layers` has each record's scored layer, or a row of the layers from which that was chosen.
    """
    rng = np.random.default_rng(0)
    draws = []
    for record, candidates in zip(records, layers, strict=False):
        scores = _own_word_chance(record, np.atleast_1d(candidates), target, rng)
        if len(scores):
            draws.append(rng.choice(scores, 2000))
    if not draws:
        return math.nan, math.nan
    if shared_placement:  # one lucky placement raises all the records' scores at once
        draws = list(np.sort(draws))
    return float(np.mean(draws)), float(np.quantile(np.mean(draws, axis=0), 0.99))

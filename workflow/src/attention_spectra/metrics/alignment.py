"""Alignment: how well the top principal components of word states match the graph's low modes.

Throughout, `means` is a (word, dimension) array in which a missing word is a row of NaN, and
`target` is the (word, coordinate) layout that the theory predicts. The functions named for a null
give the alignment by chance, with the words permuted.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Bools, Floats
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum

TIE = 1e-6  # of the largest singular value; float32 states resolve no finer


def present_words(means: Floats) -> Bools:
    """A mask of the words that are not missing."""
    return np.asarray(~np.isnan(means).any(axis=1))


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The centred rows' left singular vectors and singular values, without those that are zero."""
    rows = np.asarray(rows, dtype=np.float64)
    vectors, values, _ = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    nonzero = values > max(TIE * values[0], 1e-12 * np.abs(rows).max())
    return vectors[:, nonzero], values[nonzero]


def top_components(rows: Floats, count: int) -> Floats:
    """The top `count` principal components, as columns.

    Components that tie for the last place are all included, with equal shares of the remaining
    weight, so that no score depends on the basis within the tie.
    """
    vectors, values = principal_axes(rows)
    if len(values) <= count:
        return vectors
    tied = np.abs(values - values[count - 1]) <= TIE * values[0]
    weights = ((values > values[count - 1]) & ~tied).astype(float)
    weights[tied] = (count - weights.sum()) / tied.sum()
    return (vectors * np.sqrt(weights))[:, weights > 0]


def _bases(means: Floats, target: Floats) -> tuple[Floats, Floats] | None:
    """A basis of the target and as many top components, or None if too few words are present."""
    present = present_words(means)
    if present.sum() < min(3, len(means)):
        return None
    basis, _ = principal_axes(target[present])
    if not basis.size:
        return None
    return basis, top_components(means[present], basis.shape[1])


def subspace_alignment(means: Floats, target: Floats) -> float:
    """The mean squared cosine of the principal angles, over the words that are present."""
    if (bases := _bases(means, target)) is None:
        return math.nan
    basis, components = bases
    return min(float(((basis.T @ components) ** 2).sum() / basis.shape[1]), 1.0)


def _permuted_scores(means: Floats, target: Floats, rng: np.random.Generator) -> Floats:
    """The alignments under many random permutations of the words."""
    if (bases := _bases(means, target)) is None:
        return np.empty(0)
    basis, components = bases
    # Large subspaces get fewer draws: their scores are expensive, and hardly vary.
    draws = int(np.clip(1e9 / (basis.size * max(components.shape[1], 1)), 20, 2000))
    scores = [((basis.T @ rng.permutation(components)) ** 2).sum() for _ in range(draws)]
    return np.minimum(np.array(scores) / basis.shape[1], 1)


def null_of_mean(replicates: Sequence[Floats], target: Floats) -> tuple[float, float]:
    """The mean and 99th percentile of the replicates' mean alignment, by chance.

    Each replicate's words are permuted independently.
    """
    rng = np.random.default_rng(0)
    permuted = [_permuted_scores(means, target, rng) for means in replicates]
    permuted = [scores for scores in permuted if len(scores)]
    if not permuted:
        return math.nan, math.nan
    draws = min(map(len, permuted))
    mean = np.mean([scores[:draws] for scores in permuted], axis=0)
    return float(mean.mean()), float(np.quantile(mean, 0.99))


def permutation_null(means: Floats, target: Floats) -> tuple[float, float]:
    """The mean and 99th percentile of one replicate's alignment, by chance."""
    return null_of_mean([means], target)


def best_layer_null(layers: Floats, target: Floats) -> tuple[float, float]:
    """The mean and 99th percentile of the best layer's alignment, by chance.

    `layers` is (layer, word, dimension). Each draw permutes the words alike in all layers.
    """
    present = present_words(layers[0])
    if present.sum() < 3:
        return math.nan, math.nan
    basis, _ = principal_axes(target[present])
    if not basis.size:
        return math.nan, math.nan
    words, count = basis.shape
    rng = np.random.default_rng(0)
    draws = int(np.clip(1e9 / (basis.size * count), 20, 2000))
    permuted = np.stack([rng.permutation(basis).T for _ in range(draws)]).reshape(-1, words)
    overlaps = []  # (layer, draw)
    for means in layers:
        squared_cosines = (permuted @ top_components(means[present], count)) ** 2
        overlaps.append(squared_cosines.reshape(draws, count, -1).sum(axis=(1, 2)))
    scores = np.minimum(np.max(overlaps, axis=0) / count, 1)
    return float(scores.mean()), float(np.quantile(scores, 0.99))


def explained_share(means: Floats, count: int) -> float:
    """The share of the variance between words that the top `count` components explain."""
    if not present_words(means).any():
        return math.nan
    variances = principal_axes(means[present_words(means)])[1] ** 2
    return float(variances[:count].sum() / (variances.sum() or math.nan))


def _as_array(values: Any) -> Floats:
    """Convert to float64, even a tensor that has a gradient, is on a GPU or is in bfloat16."""
    if hasattr(values, "detach"):
        return np.asarray(values.detach().cpu().double())
    if isinstance(values, list | tuple):
        values = [_as_array(part) for part in values]
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("representations: give an array of numbers, or a tensor") from None


def alignment(representations: Any, graph: Graph) -> Any:
    """How far the representations' top principal components draw the graph, from 0 to 1.

    The target is the span of the centred columns D^-1/2 f_2 and D^-1/2 f_3, extended to the end
    of a tie: q columns. The score is the mean squared cosine of the principal angles between it
    and the top q left singular vectors of the centred representations. Chance is q / (c − 1).

    Args:
        representations: c × d, a row for each of `graph.words`. A row of NaN is a missing word,
            and is left out on both sides; with under three words left, the score is NaN. An
            array or a torch tensor. A stack of them, such as (layer, c, d), gives an array of
            scores with the stack's leading shape.
        graph: From `load_graph`.

    Example:
        >>> grid = load_graph("grid-4x4")
        >>> record = simulate(grid, random_walk(grid, 2560, seed=0))
        >>> alignment(record.word_means[-1, -1], grid) > 0.9
        True
    """
    if not isinstance(graph, Graph):
        raise InputError(f"graph: give what `load_graph` returns, not this {type(graph).__name__}")
    means = _as_array(representations)
    if means.ndim < 2 or means.shape[-2] != len(graph.words) or not means.size:
        raise InputError(
            f"representations: the shape is {means.shape}; give one row for each of the graph's "
            f"{len(graph.words)} words"
        )
    if np.isinf(means).any():
        raise InputError("representations: some values are infinite; compute them in float32")
    target = spectrum(graph).coordinates
    matrices = means.reshape(-1, *means.shape[-2:])
    scores = [subspace_alignment(matrix, target) for matrix in matrices]
    return scores[0] if means.ndim == 2 else np.reshape(scores, means.shape[:-2])

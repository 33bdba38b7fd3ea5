"""Markov chains given by a transition matrix P, whose entry P_xy is the probability of x → y.

Finds the stationary distribution π and the flow along each edge, and recovers the undirected
weighted graph behind a reversible chain.
"""

import numpy as np

from attention_spectra.core.arrays import Floats


def row_shares(weights: Floats) -> Floats:
    """Divide each row by its sum, which turns edge weights into transition probabilities."""
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def stationary_distribution(transitions: Floats) -> Floats:
    """The distribution π with πP = π, by the elimination of Grassmann, Taksar and Heyman.

    That method never subtracts, so a rare node's probability is accurate, where a linear solver
    could make it negative.
    """
    reduced = transitions.copy()
    pi = np.ones(len(transitions))
    for node in range(len(pi) - 1, 0, -1):
        reduced[:node, node] /= reduced[node, :node].sum()
        reduced[:node, :node] += np.outer(reduced[:node, node], reduced[node, :node])
    for node in range(1, len(pi)):
        pi[node] = pi[:node] @ reduced[:node, node]
        pi[: node + 1] /= pi[: node + 1].sum()
    return pi


def symmetrised_flow(transitions: Floats) -> Floats:
    """The symmetric matrix (π_x P_xy + π_y P_yx) / 2, whose rows sum to π."""
    flow = stationary_distribution(transitions)[:, None] * transitions
    return np.asarray((flow + flow.T) / 2)


def is_stochastic(matrix: Floats) -> bool:
    """Whether each row sums to 1, up to the rounding of its entries."""
    tolerance = _rounding_error(matrix) * (matrix > 0).sum(axis=1)
    return bool((np.abs(matrix.sum(axis=1) - 1) <= tolerance).all())


def undirected_weights(transitions: Floats) -> Floats | None:
    """The symmetric edge weights whose walk has these transitions, or None if there are none.

    Transitions need only agree up to their rounding. They leave the weights' scale open, so the
    lightest edge gets 1. Whole numbers are preferred if they fit.
    """
    if ((transitions > 0) != (transitions.T > 0)).any():
        return None
    flow = symmetrised_flow(row_shares(transitions))
    weights = flow / flow[flow > 0].min()
    tolerance = _rounding_error(transitions)
    for candidate in (weights.round(), weights):
        if np.abs(row_shares(candidate) - transitions).max() <= tolerance:
            return candidate
    return None


def _rounding_error(matrix: Floats) -> float:
    """How far rounding may have moved an entry: just under one unit of the last decimal place.

    The entries are taken to have at least 2 and at most 6 decimals.
    """
    decimals = 2
    while decimals < 6 and not np.allclose(matrix.round(decimals), matrix, rtol=0, atol=1e-7):
        decimals += 1
    return 0.9 * 10.0**-decimals

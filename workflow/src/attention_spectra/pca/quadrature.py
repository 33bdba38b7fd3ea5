"""The finite softmax prompt, reduced to one dimension and integrated without sampling.

With g_1…g_L standard normal and p = softmax_k(κ g_1 g_k), the risk needs only

    F = E(g_1 − Σ p_k g_k)²   and   G = E[1 − 2p_1 + Σ p_k²].

Both are ratios over Z², the squared normaliser. Writing 1/Z² = ∫ exp(2u − Z eᵘ) du makes the
other L − 1 tokens independent, so three nested integrals remain whatever L is: over g_1, over u,
and over one other token.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from attention_spectra.core.arrays import Floats

SPACING = 0.4  # the trapezoid rule's error on exp(−eᵘ) falls as exp(−π² / spacing)
LEGENDRE = np.polynomial.legendre.leggauss(8)


def _normal_density(x: Floats) -> Floats:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


def _query_nodes(kappa: float, length: int) -> tuple[Floats, Floats]:
    """Nodes and weights for |g_1|, with finer panels near 1/κ, where attention turns sharp."""
    near_zero = 3.0 ** -np.arange(math.ceil(math.log(2 * max(kappa, 0.5), 3)), 0, -1)
    panels = 7 + 4 * int(math.log10(max(length / 1000, 1)))  # long prompts switch more abruptly
    edges = np.concatenate([[0], near_zero, np.linspace(1, 7.5, panels)])
    half = np.diff(edges)[:, None] / 2
    nodes = (edges[:-1, None] + half * (1 + LEGENDRE[0])).ravel()
    return nodes, 2 * (half * LEGENDRE[1]).ravel() * _normal_density(nodes)


def _laplace_nodes(query: float, tilt: float, length: int) -> tuple[Floats, Floats]:
    """Nodes and weights for u + κ g_1². They spread out away from the cut-off near 0."""
    largest_key = math.sqrt(2 * math.log(length) + 44)
    span = tilt * max(largest_key - query, 0) + math.log(length) + 15
    stretch = tilt / 4
    knee = 5 + math.log1p(stretch)
    even = np.arange(0, span / (1 + stretch) + knee, SPACING)
    nodes = 3.5 - even - stretch * np.logaddexp(0, even - knee)
    return nodes, SPACING * (1 + stretch * special.expit(even - knee))


def _given_query(query: float, kappa: float, length: int) -> Floats:
    """F and G given g_1."""
    tilt, others = kappa * query, length - 1
    shifted, weights = _laplace_nodes(query, tilt, length)
    u = (shifted - tilt * query)[:, None]
    # Another token g enters through v = u + tilt·g. Step evenly in whichever varies faster.
    if tilt < 1:
        key = np.arange(-7.6, 9.6, SPACING)[None, :]
        rate, mass = np.exp(u + tilt * key), SPACING * _normal_density(key)
        lost = (-np.expm1(-rate) * mass).sum(1)
    else:
        v = np.arange(3.5, -21 - math.log(length), -SPACING)
        key, rate = (v - u) / tilt, np.exp(v)
        mass = SPACING / tilt * _normal_density(key)
        lost = special.ndtr(-key) @ (SPACING * rate * np.exp(-rate))
    kept = 1 - lost  # E exp(−eᵛ)
    once = mass * (rate * np.exp(-rate))
    twice, error = once * rate, query - key
    weights = weights * np.exp(-np.exp(shifted)) * others
    same = weights * kept ** (others - 1)  # terms in which one token appears twice
    pair = weights * (others - 1) * kept ** max(others - 2, 0)  # and those with two tokens
    along = same @ (twice * error**2).sum(1) + pair @ (once * error).sum(1) ** 2
    across = 2 * same @ twice.sum(1) + pair @ once.sum(1) ** 2
    return np.array([along, across])


@lru_cache(maxsize=4096)
def softmax_moments(kappa: float, length: int) -> tuple[float, float]:
    """F and G to about 1e-6: the error per unit of variance along Σμ, and across it."""
    if length == 1:
        return 0.0, 0.0
    kappa = min(kappa, 1e9)  # beyond this, attention is a hard maximum to the stated accuracy
    queries, weights = _query_nodes(kappa, length)
    along, across = weights @ np.array([_given_query(x, kappa, length) for x in queries])
    return float(along), float(across)

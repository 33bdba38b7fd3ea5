"""Measure the constants in Theorems 1 and 2 of arXiv 2507.13540 on the synthetic model."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.synthetic.latent import attended_latents


def _niceness(mass: Floats, walk: Ints) -> float:
    """`mass` (position j, word x) is, unnormalised, what a token of word x gives to tokens ≤ j."""
    density = mass / np.arange(1, len(walk) + 1)[:, None]
    tokens = np.arange(len(walk)), walk
    seen = density[tokens] > 0
    return float(
        (np.maximum.accumulate(density)[tokens][seen] / density[tokens][seen]).max(initial=1)
    )


def attention_constants(graph: Graph, walk: Ints) -> dict[str, float]:
    """The smallest ψ for which each type is nice, Σ_{i≤j} a_ki ≤ ψ j/k, and for which its mass on
    each word is within ψ/√k of the limit once k > c. Type O has niceness 1 and type A no error."""
    words = len(graph.words)
    counts = np.cumsum(walk[:, None] == np.arange(words), axis=0, dtype=np.float64)
    pi, root = graph.degrees / graph.degrees.sum(), np.sqrt(np.arange(words, len(walk)) + 1)

    def reflection(edges: Floats) -> float:
        mass, limit = edges * counts[words:], edges * pi
        gap = mass / mass.sum(axis=1, keepdims=True) - limit / limit.sum(axis=1, keepdims=True)
        return float((np.abs(gap).max(axis=1) * root).max())

    return {
        "psi_nice_A": _niceness(counts, walk),
        "psi_nice_B": _niceness(counts @ graph.flow, walk),
        "psi_reflect_B": reflection(graph.flow[walk[words:]]),
        "psi_reflect_O": reflection(np.ones((1, words))),
    }


def layer_bounds(
    graph: Graph, modes: Spectrum, latents: Floats, rho: Floats, residual: bool
) -> pd.DataFrame:
    """By layer: how σ stretches the latent's low and high modes, and Theorem 2's bound on the
    factor by which the high/low ratio shrinks. `modes` has the stationary weighting."""
    projector = modes.eigenvectors.T * np.sqrt(modes.degrees)
    rows = []
    for layer, weights in enumerate(rho):
        # The sink adds one vector to every word, which lies in neither set of modes.
        no_sink = np.zeros(latents.shape[-1])
        before = projector @ attended_latents(graph, latents[layer], no_sink, weights, residual)
        after = projector @ latents[layer + 1]
        gains = np.abs(weights[:, :1] + residual + weights[:, 1:2] * modes.eigenvalues)
        with np.errstate(divide="ignore", invalid="ignore"):
            low, high = (
                np.linalg.norm(after[part]) / np.linalg.norm(before[part])
                for part in (modes.low, modes.high)
            )
            gap = gains[:, modes.high].max(initial=0) / gains[:, modes.low].min()
            rows.append((layer + 1, low, high, gap * high / low))
    return pd.DataFrame(rows, columns=["layer", "stretch_low", "stretch_high", "bound"])

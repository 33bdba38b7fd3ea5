"""The latents of the synthetic model (Theorem 1 of arXiv 2507.13540).

A word's latent is the state that its tokens approach as the context grows.
"""

from collections.abc import Sequence

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.graph import Graph
from attention_spectra.synthetic.activations import Activation


def first_token_states(
    embedding: Floats, activations: Sequence[Activation], residual: bool
) -> Floats:
    """(layer, dimension). The first token sees only itself, whatever the type."""
    states = [embedding]
    for sigma in activations:
        states.append(sigma((1 + residual) * states[-1]))
    return np.stack(states)


def attended_latents(
    graph: Graph, latents: Floats, first: Floats, rho: Floats, residual: bool
) -> Floats:
    """ρ_A z + ρ_B D⁻¹W z + ρ_O πᵀz + ρ_T v_1, for `rho` (head, type)."""
    pi = graph.degrees / graph.degrees.sum()
    weights = graph.flow * pi
    same, neighbour, everything, sink = np.repeat(rho, latents.shape[1] // len(rho), axis=0).T
    return (
        (same + residual) * latents
        + neighbour * (weights @ latents) / weights.sum(axis=1, keepdims=True)
        + everything * (pi @ latents)
        + sink * first
    )


def latent_limit(
    graph: Graph,
    embeddings: Floats,
    first: Floats,
    rho: Floats,
    activations: Sequence[Activation],
    residual: bool,
) -> Floats:
    """(layer, word, dimension), from the first token's states `first`."""
    latents = [embeddings]
    for layer, sigma in enumerate(activations):
        attended = attended_latents(graph, latents[-1], first[layer], rho[layer], residual)
        latents.append(sigma(attended))
    return np.stack(latents)

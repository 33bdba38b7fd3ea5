"""A control that cannot converge: attention that does not spread as the context grows.

The weight of type B goes to the previous token, which is a neighbour, and that of types A and O
to the token itself.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.synthetic.activations import draw_activation
from attention_spectra.synthetic.latent import first_token_states, latent_limit
from attention_spectra.synthetic.settings import layer_weights
from attention_spectra.synthetic.traces import Trace, sampled_positions


def two_token_trace(
    graph: Graph, walk: Ints, layers: Ints, model: Mapping[str, Any], seed: int
) -> Trace:
    """Distances to the latent that the same model has with the assumed attention."""
    words, depth = len(graph.words), int(max(layers))
    dimension, residual = model["dimension"], model["residual"]
    rho, rng = layer_weights(model["weights"], depth, dimension), np.random.default_rng(seed)
    embeddings = rng.standard_normal((words, dimension))
    activations = [draw_activation(model["activation"], dimension, rng) for _ in range(depth)]
    first = first_token_states(embeddings[walk[0]], activations, residual)
    latents = latent_limit(graph, embeddings, first, rho, activations, residual)

    # Each layer reaches one token further back. The first token precedes itself.
    positions = sampled_positions(words, len(walk))
    states = embeddings[walk[np.maximum(positions + np.arange(-depth, 1)[:, None], 0)]]
    distances = np.zeros((depth + 1, len(positions)))
    for layer, (heads, sigma) in enumerate(zip(rho, activations, strict=True)):
        same, neighbour, everything, sink = np.repeat(heads, dimension // len(heads), axis=0).T
        itself = (same + everything + residual) * states[1:]
        states = sigma(itself + neighbour * states[:-1] + sink * first[layer])
        gaps = states[-1] - latents[layer + 1, walk[positions]]
        distances[layer + 1] = np.linalg.norm(gaps, axis=-1)
    return Trace(words, layers, positions, distances[layers])

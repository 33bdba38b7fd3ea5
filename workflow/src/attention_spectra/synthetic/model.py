"""Algorithm 1 of arXiv 2507.13540: a transformer whose attention map is given."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import InputError
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.record import Record
from attention_spectra.core.windows import (
    as_walks,
    as_windows,
    cloud_positions,
    spaced_layers,
)
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.synthetic.activations import Activation, draw_activation
from attention_spectra.synthetic.attention import attend, cut_chunk, mix
from attention_spectra.synthetic.latent import first_token_states, latent_limit
from attention_spectra.synthetic.settings import DEFAULT_WEIGHTS, layer_weights

# Tokens that pass through all layers together, and stay in the processor's cache. It must be a
# whole number of blocks, for only a walk's end may be padded.
CHUNK = 1024


def layer_states(
    graph: Graph,
    walk: Ints,
    embeddings: Floats,
    rho: Floats,
    activations: Sequence[Activation],
    residual: bool,
) -> Iterator[tuple[int, list[Floats]]]:
    """For each chunk of the walk, its start and each layer's (token, dimension) states."""
    first = first_token_states(embeddings[walk[0]], activations, residual)
    sums = np.zeros((len(rho), *embeddings.shape))  # (layer, word, dimension)
    counts = np.zeros(len(embeddings), dtype=np.int64)
    width = embeddings.shape[1] // rho.shape[1]
    for start in range(0, len(walk), CHUNK):
        nodes = walk[start : start + CHUNK]
        chunk = cut_chunk(nodes, counts, graph.flow)
        mixture = cache(partial(mix, chunk, residual=residual))  # layers often share their ρ
        states = [embeddings[chunk.nodes]]
        for layer, sigma in enumerate(activations):
            heads = []
            for head, weights in enumerate(rho[layer]):
                dims = np.s_[..., head * width : (head + 1) * width]
                inputs = (states[-1][dims], sums[layer][dims], first[layer][dims])
                heads.append(attend(chunk, mixture(tuple(weights)), *inputs))
            states.append(sigma(heads[0] if len(heads) == 1 else np.concatenate(heads, axis=-1)))
        counts += np.bincount(nodes, minlength=len(counts))
        yield start, [layer.reshape(-1, layer.shape[-1])[: len(nodes)] for layer in states]


def _indices(given: ArrayLike, size: int, name: str) -> Ints:
    indices = np.asarray(given, dtype=np.int64).ravel()
    if ((indices < 0) | (indices >= size)).any():
        raise InputError(f"{name}: give indices from 0 to {size - 1}")
    return indices


def simulate(
    graph: Graph,
    walk: ArrayLike,
    *,
    layers: int = 8,
    dimension: int = 64,
    weights: ArrayLike = DEFAULT_WEIGHTS,
    activation: str = "identity",
    residual: bool = False,
    seed: int = 0,
    windows: ArrayLike | None = None,
    sample_layers: ArrayLike | None = None,
    sample_positions: ArrayLike | None = None,
) -> Record:
    """Run the synthetic model: in each layer, v_k ← σ(Σ_{j≤k} a_kj v_j).

    The map a mixes attention to the same word (A), its neighbours (B), everything (O) and the
    first token (T). Time is linear in the walk, and memory does not grow with it.

    Args:
        graph: From `load_graph`. If it is directed, type B goes both ways, by its `flow`.
        walk: Word indices, or several walks of one length to pool.
        layers: The depth.
        dimension: The size of a state. Embeddings are standard normal.
        weights: (ρ_A, ρ_B, ρ_O, ρ_T), summing to 1; or those by layer; or by layer and head,
            each head mixing an equal slice of the dimensions. Further layers repeat the last.
        activation: σ: "identity", "linear", "normalise" or "feedforward".
        residual: Whether each token adds its own state.
        seed: Of the embeddings and of σ.
        windows: (start, stop) pairs. By default eight, log-spaced.
        sample_layers: The layers at which single tokens' states are kept.
        sample_positions: The positions of those tokens.

    Returns:
        A record: `.word_means` (layer, window, word, dimension) with `.windows` and `.counts`;
        `.latents` and the first walk's `.last_states`, both (layer, word, dimension).

    Example:
        >>> graph = load_graph("grid-4x4")
        >>> simulate(graph, random_walk(graph, 2560, seed=0)).word_means.shape
        (9, 8, 16, 64)
    """
    if layers < 1 or dimension < 1:
        raise InputError("layers and dimension must both be at least 1")
    words, walks = len(graph.words), as_walks(walk, len(graph.words))
    length = walks.shape[1]
    bounds = as_windows(context_windows(length, graph) if windows is None else windows, length)
    sample_layers = spaced_layers(layers) if sample_layers is None else sample_layers
    sample_positions = cloud_positions(bounds) if sample_positions is None else sample_positions
    kept_layers = _indices(sample_layers, layers + 1, "sample_layers")
    kept_positions = _indices(sample_positions, length, "sample_positions")
    rho = layer_weights(weights, layers, dimension)
    rng = np.random.default_rng(seed)
    embeddings = rng.standard_normal((words, dimension))
    activations = [draw_activation(activation, dimension, rng) for _ in range(layers)]

    last_positions = np.full(words, -1)
    np.maximum.at(last_positions, walks[0], np.arange(length))
    wanted = np.concatenate([kept_positions, last_positions])
    tokens = np.full((layers + 1, len(wanted), dimension), np.nan)
    sums = Sums(windows_of(walks, bounds, words), layers + 1, dimension, np.float64)
    for index, nodes in enumerate(walks):
        for start, states in layer_states(graph, nodes, embeddings, rho, activations, residual):
            stop = start + len(states[0])
            sums.add(states, index, start)
            if index == 0 and (here := (start <= wanted) & (wanted < stop)).any():
                tokens[:, here] = [v[wanted[here] - start] for v in states]

    first = first_token_states(embeddings[walks[0, 0]], activations, residual)
    return Record(
        graph.words,
        walks,
        bounds,
        **sums.pooled(),
        sample_layers=kept_layers,
        sample_positions=kept_positions,
        sample_states=tokens[kept_layers, : len(kept_positions)],
        last_states=tokens[:, len(kept_positions) :].copy(),
        latents=latent_limit(graph, embeddings, first, rho, activations, residual),
    )

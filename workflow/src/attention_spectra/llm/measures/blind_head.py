"""What a head would give to each type of token if it ignored the words, and kept its distances.

A head that always looks three words back often finds a neighbour there, although it seeks none. So
the *blind* head has the real head's mass at every distance, and gets each type as often as that
type occurs at that distance anywhere in the walk.
"""

import numpy as np
import torch
from scipy import fft
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.llm.engine.attention import AttentionCall
from attention_spectra.llm.engine.kernels import TokenTypes

SAMPLED_QUERIES = 48  # whose whole rows of attention give a head's mass by distance


def rates_by_distance(nodes: Ints, relations: Floats) -> Floats:
    """As (distance, type): the share of pairs of words so far apart that are of each type.

    `nodes` is one walk, in which a sink has the last node of `relations`. The last type is that of
    any two words. Pairs are counted by correlating the words' indicators, in time n log n.
    """
    size = fft.next_fast_len(2 * len(nodes), real=True)
    spectra = np.zeros((size // 2 + 1, relations.shape[1]), complex)
    for node in np.unique(nodes):
        as_query = fft.rfft(nodes == node, size)
        spectra += as_query[:, None] * fft.rfft(relations[node].T[nodes], size, axis=0).conj()
    pairs = fft.irfft(spectra, size, axis=0)[: len(nodes)]
    return np.asarray(pairs / np.maximum(pairs[:, -1:], 1))


class BlindHeads:
    """For one walk: how a unit of each head's mass beyond the previous word divides among types."""

    def __init__(self, types: TokenTypes, word_tokens: Ints) -> None:
        nodes = types.nodes[0].cpu().numpy()[word_tokens]
        rates = rates_by_distance(nodes, types.relations.cpu().double().numpy())
        spread = np.linspace(0, len(nodes), 2 * SAMPLED_QUERIES + 1)[1::2]
        queries = np.unique(spread.astype(np.int64))
        distances = queries[:, None] - np.arange(len(nodes))
        is_counted = (distances > 1) & (nodes < types.words)
        by_key = np.zeros((len(queries), types.nodes.shape[1], rates.shape[1]), np.float32)
        by_key[:, word_tokens] = rates[np.maximum(distances, 0)] * is_counted[..., None]
        self._rates = torch.from_numpy(by_key).flatten(0, 1)  # (query and key, type)
        self._queries = torch.from_numpy(word_tokens[queries])

    def far_types(self, call: AttentionCall) -> Tensor:
        """As (head, type), from the sampled queries' attention in this block."""
        weights = call.weights(self._queries).flatten(1)
        self._rates = self._rates.to(weights.device)
        by_type = weights @ self._rates
        return by_type / by_type[:, -1:].clamp(min=1e-30)

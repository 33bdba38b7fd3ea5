"""Appendix D of arXiv 2507.13540: each word attends to one fixed word, and the input is no walk."""

from collections.abc import Callable, Sequence

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.synthetic.traces import Trace, sampled_positions

DIMENSION = 4  # no layer mixes dimensions, so more would only repeat the experiment


def _repeated_list(words: int, length: int, _rng: np.random.Generator) -> Ints:
    return np.arange(length) % words


def _drifting_frequencies(words: int, length: int, rng: np.random.Generator) -> Ints:
    """The words stand on a circle, and the commonest moves round it with log k. So frequencies
    never settle, though no word is more than e² times as likely as another."""
    angles = rng.vonmises(2 * np.log(np.arange(words, length)), 1.0)
    drawn = np.floor(angles / (2 * np.pi) * words).astype(np.int64) % words
    return np.concatenate([np.arange(words), drawn])


# Each opens by listing the words.
SEQUENCES: dict[str, Callable[[int, int, np.random.Generator], Ints]] = {
    "repeated list": _repeated_list,
    "drifting frequencies": _drifting_frequencies,
}


def attend_to_targets(
    states: Floats, places: Sequence[Ints], targets: Ints, first_only: bool
) -> Floats:
    """A token of word x averages the tokens so far of word `targets[x]`, or takes the first of
    them. While there is none, it keeps its state. `places` has each word's positions."""
    attended = states.copy()
    for queries, target in zip(places, targets, strict=True):
        sources = places[target][: 1 if first_only else None]
        means = np.cumsum(states[sources], axis=0) / np.arange(1, len(sources) + 1)[:, None]
        seen = np.searchsorted(sources, queries, side="right")
        attended[queries[seen > 0]] = means[seen[seen > 0] - 1]
    return attended


def fixed_word_trace(sequence: Ints, layers: Ints, seed: int, first_only: bool = False) -> Trace:
    """Token k starts at its word's embedding plus its word's offset over √k.

    Exact embeddings would leave the first layer nothing to converge from, and an offset drawn
    afresh for each token would average away faster than the theorem promises.
    """
    words, rng = int(sequence.max()) + 1, np.random.default_rng(seed)
    latents, offsets = rng.standard_normal((2, words, DIMENSION))
    targets = rng.integers(words, size=words)
    states = latents[sequence] + offsets[sequence] / np.sqrt(np.arange(len(sequence)) + 1)[:, None]
    places = np.split(np.argsort(sequence, kind="stable"), np.bincount(sequence).cumsum()[:-1])
    positions = sampled_positions(words, len(sequence))
    distances = np.zeros((max(layers) + 1, len(positions)))
    for layer in range(1, len(distances)):
        states, latents = attend_to_targets(states, places, targets, first_only), latents[targets]
        distances[layer] = np.linalg.norm(states[positions] - latents[sequence[positions]], axis=1)
    return Trace(words, layers, positions, distances[layers])

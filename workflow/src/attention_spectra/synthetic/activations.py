"""The choices of σ, the map that follows attention in each layer of the synthetic model."""

from collections.abc import Callable

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError

Activation = Callable[[Floats], Floats]
LINEAR_STRETCH = (0.95, 1.05)
FEEDFORWARD_GAIN = 0.2


def _rotation(dimension: int, rng: np.random.Generator) -> Floats:
    basis, triangle = np.linalg.qr(rng.standard_normal((dimension, dimension)))
    return basis * np.sign(np.diag(triangle))


def draw_activation(name: str, dimension: int, rng: np.random.Generator) -> Activation:
    """One layer's σ, acting on the last axis."""
    if name == "identity":
        return lambda states: states
    if name == "normalise":
        return lambda states: states / np.sqrt((states**2).mean(axis=-1, keepdims=True))
    first, second = _rotation(dimension, rng), _rotation(dimension, rng)
    if name == "linear":
        matrix = first * np.linspace(*LINEAR_STRETCH, dimension) @ second
        return lambda states: states @ matrix
    if name == "feedforward":
        return lambda states: states + FEEDFORWARD_GAIN * np.tanh(states @ first) @ second
    raise InputError(
        f"activation: {name!r} is unknown; give identity, linear, normalise or feedforward"
    )

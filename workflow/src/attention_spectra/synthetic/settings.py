"""Checked settings of the synthetic model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError

DEFAULT_WEIGHTS = (0.5, 0.4, 0.05, 0.05)


def layer_weights(weights: ArrayLike, layers: int, dimension: int, key: str = "weights") -> Floats:
    """ρ as (layer, head, type). Layers past those given repeat the last."""
    try:
        rho = np.asarray(weights, dtype=np.float64)
    except ValueError:
        rho = np.empty(0)
    if rho.ndim not in (1, 2, 3) or rho.shape[-1] != 4 or rho.size == 0:
        raise InputError(
            f"{key}: give four numbers, for types A, B, O and T; or a list of those by layer; "
            "or by layer and head"
        )
    if (rho < 0).any() or not np.allclose(rho.sum(axis=-1), 1):
        raise InputError(f"{key}: each four weights must be 0 or more and sum to 1")
    rho = rho if rho.ndim == 3 else rho.reshape(-1, 1, 4)
    if dimension % rho.shape[1]:
        raise InputError(
            f"{key}: {rho.shape[1]} heads cannot share {dimension} dimensions equally; "
            "make the dimension a multiple of the number of heads"
        )
    return rho[np.minimum(np.arange(layers), len(rho) - 1)]


def long_lengths(lengths: list[int], nodes: int) -> list[int]:
    """The configured lengths that the theory covers: over ten times the number of words."""
    usable = sorted({length for length in lengths if length > 10 * nodes})
    if not usable:
        raise InputError(
            f"config key `synthetic.long_lengths`: a graph of {nodes} nodes needs a length "
            f"above {10 * nodes}"
        )
    return usable


def check_study(settings: Mapping[str, Any], nodes: int) -> None:
    key = "config key `synthetic.weights`"
    layer_weights(settings["weights"], settings["layers"], settings["dimension"], key)
    long_lengths(settings["long_lengths"], nodes)

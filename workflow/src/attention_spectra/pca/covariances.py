"""The covariances and starts that the study draws, one for each run."""

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed


def unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def draw_covariances(seed: int, runs: int, dimension: int) -> Floats:
    """The authors' Σ = GGᵀ + 0.1 I, with G standard normal."""
    rng = np.random.default_rng(derive_seed(seed, "covariances", dimension))
    factor = rng.standard_normal((runs, dimension, dimension))
    return factor @ factor.mT + 0.1 * np.eye(dimension)


def draw_spikes(seed: int, runs: int, dimension: int) -> Floats:
    """Unit rows v."""
    rng = np.random.default_rng(derive_seed(seed, "spikes"))
    return unit(rng.standard_normal((runs, dimension)))


def normal_starts(cov: Floats, seed: int) -> Floats:
    """A standard normal μ for each run."""
    return np.random.default_rng(derive_seed(seed, "starts")).standard_normal(cov.shape[:-1])


def spiked_scales(directions: Floats, noise: float, spike: float) -> Floats:
    """V = ξ²I + θvvᵀ for each unit row v."""
    outer = directions[:, :, None] * directions[:, None, :]
    return noise**2 * np.eye(directions.shape[-1]) + spike * outer


def eigenpairs(cov: Floats) -> tuple[Floats, Floats]:
    """Variances (..., i), descending, and their directions as rows (..., i, d)."""
    variances, columns = np.linalg.eigh(cov)
    return variances[..., ::-1], columns.mT[..., ::-1, :]


def leading_pair(cov: Floats) -> tuple[Floats, Floats]:
    """σ_1 and u_1."""
    variances, directions = eigenpairs(cov)
    return variances[..., 0], directions[..., 0, :]

"""The classical ways to a first principal component. States are (checkpoint, run, d)."""

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.pca.covariances import unit
from attention_spectra.pca.descent import checkpoints


def power_iteration(cov: Floats, start: Floats, steps: int) -> Floats:
    states = [unit(start)]
    for _ in range(steps):
        states.append(unit((cov @ states[-1][..., None])[..., 0]))
    return np.array(states)[checkpoints(steps)]


def oja_rule(batches: Floats, start: Floats, rates: Floats) -> Floats:
    """w ← w + η y (x − y w) with y = wᵀx, averaged over a batch.

    `batches` is (step, run, sample, d), and `rates` holds η, (step, run).
    """
    states = [unit(start)]
    for batch, rate in zip(batches, rates, strict=True):
        w = states[-1][:, None, :]
        y = batch @ w.mT
        states.append(states[-1] + rate[:, None] * (y * (batch - y * w)).mean(1))
    return np.array(states)[checkpoints(len(batches))]


def running_svd(batches: Floats, counts: Ints) -> Floats:
    """The first right singular vector of the first `counts` batches of centred samples."""
    _, runs, _, dimension = batches.shape
    seen = (batches[:count].swapaxes(0, 1).reshape(runs, -1, dimension) for count in counts)
    return np.array([np.linalg.svd(rows, full_matrices=False).Vh[:, 0] for rows in seen])

"""Training on a device: descent on a closed form, and SGD on freshly sampled prompts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats
from attention_spectra.pca.descent import descend
from attention_spectra.pca.objectives import Risk
from attention_spectra.pca.prompts import gaussian_prompts, single

Gradient = Callable[[Tensor, Tensor, float], Tensor]  # of tokens, μ and λ


def descend_risk(
    risk: Risk, start: Floats, step: float | Floats, steps: int, device: torch.device
) -> Floats:
    """Gradient descent on a closed form. `step` is one number, or one for each run."""
    step_column = np.broadcast_to(step, len(start))[:, None]
    if device.type == "cpu":  # NumPy has less overhead on arrays this small
        return descend(risk.gradient, start, step_column, steps)
    precision = torch.float32 if device.type == "mps" else torch.float64
    cov, mu, column = (
        torch.tensor(array.copy(), dtype=precision, device=device)
        for array in (risk.cov, start, step_column)
    )
    return descend(replace(risk, cov=cov).gradient, mu, column, steps)


def sampled_gradient(
    gradient: Gradient, cov: Floats, lam: float, length: int, batch: int, generator: torch.Generator
) -> Callable[[Tensor], Tensor]:
    """One SGD step's work as a function of μ: draw `batch` prompts a run, and differentiate."""
    root = single(np.linalg.cholesky(cov), generator.device)
    return lambda mu: gradient(gaussian_prompts(root, batch, length, generator), mu, lam)

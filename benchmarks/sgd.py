"""SGD on the first token's attention, and by autograd through the whole attention matrix."""

import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.device import choose_device
from attention_spectra.pca.attention import softmax_gradient
from attention_spectra.pca.prompts import seeded
from attention_spectra.pca.sgd import Gradient, sampled_gradient
from benchmarks.harness import Work

LENGTH, BATCH, DIMENSION = 100, 256, 5
LAM, STEP = 0.1, 0.01


def _full_gradient(tokens: Tensor, mu: Tensor, lam: float) -> Tensor:
    prompts, mu = tokens[0], mu.detach().requires_grad_()
    scores = prompts @ mu[0]
    outputs = torch.softmax((lam * scores[:, :, None]) * scores[:, None, :], dim=-1) @ prompts
    loss = (prompts[:, 0] - outputs[:, 0]).square().sum(-1).mean()
    return torch.autograd.grad(loss, mu)[0]


def training(device: str, steps: int, full: bool) -> Work:
    """Both sides draw the same prompts, so they take the same path."""
    chosen, cov = choose_device(device), np.diag(np.arange(1.0, DIMENSION + 1))[None]
    start = torch.full((1, DIMENSION), DIMENSION**-0.5, device=chosen)
    gradient: Gradient = _full_gradient if full else softmax_gradient

    def run(steps: int = steps) -> Tensor:
        sampled = sampled_gradient(gradient, cov, LAM, LENGTH, BATCH, seeded(0, chosen))
        mu = start
        for _ in range(steps):
            mu = mu - STEP * sampled(mu)
        return mu

    run(2)
    return Work(run, lambda mu: {"movement": (mu - start).cpu().numpy()})

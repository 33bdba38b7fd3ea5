"""Attention as a textbook writes it, with the whole L × L matrix: the PCA tests' oracle."""

import numpy as np
import torch

COV = np.array([[2, 0.6, 0], [0.6, 1, -0.3], [0, -0.3, 0.5]])
MU = np.array([1, -0.5, 2])


def outputs(kind, tokens, mu, lam):
    """softmax(QKᵀ)V or QKᵀV / L, for tokens (..., L, d)."""
    queries = keys = tokens @ mu[:, None]
    logits = lam * queries @ keys.mT
    weights = logits.softmax(-1) if kind == "softmax" else logits / tokens.shape[-2]
    return weights @ tokens


def losses(kind, tokens, mu, lam):
    """One for each prompt: the mean over its tokens, which all have the first one's law."""
    return (tokens - outputs(kind, tokens, mu, lam)).square().sum(-1).mean(-1)


def gaussian_tokens(rng, cov, prompts, length):
    """`cov` is one matrix, or one for each prompt."""
    noise = rng.standard_normal((prompts, length, cov.shape[-1]))
    return torch.tensor(noise @ np.linalg.cholesky(cov).mT)


def assert_mean_is(samples, expected, precision):
    """Within four standard errors, which must be small enough for that to mean something."""
    samples = np.asarray(samples)
    margin = 4 * samples.std(0) / np.sqrt(len(samples))
    assert np.all(margin < precision * np.abs(expected).max())
    assert np.all(np.abs(samples.mean(0) - expected) < margin)

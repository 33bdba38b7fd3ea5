"""One head's output for the first token of each prompt, and its derivatives in μ.

`tokens` is (run, prompt, L, d) and `mu` is (run, d). Only the first token's row of the attention
matrix is formed, so a prompt costs O(L·d).
"""

import torch
from torch import Tensor


def _scores(tokens: Tensor, mu: Tensor) -> Tensor:
    return mu[:, None, None, :] @ tokens.mT  # (run, prompt, 1, L)


def _softmax_weights(scores: Tensor, lam: float) -> Tensor:
    return torch.softmax(lam * scores[..., :1] * scores, dim=-1)


def _linear_weights(scores: Tensor, lam: float) -> Tensor:
    return lam / scores.shape[-1] * scores[..., :1] * scores


def softmax_output(tokens: Tensor, mu: Tensor, lam: float) -> Tensor:
    """Σ_k softmax_k(λ X_1ᵀμ μᵀX_k) X_k, (run, prompt, d)."""
    return (_softmax_weights(_scores(tokens, mu), lam) @ tokens)[..., 0, :]


def linear_output(tokens: Tensor, mu: Tensor, lam: float) -> Tensor:
    """(λ/L) Σ_k (X_1ᵀμ μᵀX_k) X_k, (run, prompt, d)."""
    return (_linear_weights(_scores(tokens, mu), lam) @ tokens)[..., 0, :]


def _through_logits(tokens: Tensor, scores: Tensor, slopes: Tensor) -> Tensor:
    """The mean over prompts of Σ_k slope_k ∇(s_1 s_k), where ∇(s_1 s_k) = s_k X_1 + s_1 X_k."""
    as_query = (slopes * scores).sum(-1, keepdim=True) * tokens[..., :1, :]
    return (as_query + scores[..., :1] * (slopes @ tokens)).mean(1)[:, 0]


def softmax_gradient(tokens: Tensor, mu: Tensor, lam: float) -> Tensor:
    """The gradient of the mean of ‖X_1 − T_1‖² over each run's prompts, (run, d)."""
    scores = _scores(tokens, mu)
    weights = _softmax_weights(scores, lam)
    output = weights @ tokens
    error = output - tokens[..., :1, :]
    slopes = weights * (error @ tokens.mT - (error * output).sum(-1, keepdim=True))
    return 2 * lam * _through_logits(tokens, scores, slopes)


def linear_gradient(tokens: Tensor, mu: Tensor, lam: float) -> Tensor:
    """The same for linear attention."""
    scores = _scores(tokens, mu)
    error = _linear_weights(scores, lam) @ tokens - tokens[..., :1, :]
    return 2 * lam / tokens.shape[-2] * _through_logits(tokens, scores, error @ tokens.mT)


def _chain_rule(
    first: Tensor, mu: Tensor, lam: float, cumulants: tuple[Tensor, Tensor, Tensor]
) -> tuple[Tensor, Tensor, Tensor]:
    """The output is the mean of the tokens tilted by the query q = λμμᵀX_1, so its derivatives
    in q are their covariance and third cumulant. These are the derivatives in μ."""
    mean, cov, skew = cumulants
    score = (first * mu[:, None]).sum(-1)[..., None, None]
    identity = torch.eye(mu.shape[-1], dtype=mu.dtype, device=mu.device)
    dq = lam * (mu[:, None, :, None] * first[..., None, :] + score * identity)
    bend = lam * cov[..., None] * first[..., None, None, :]
    return mean, cov @ dq, dq.mT[:, :, None] @ skew @ dq[:, :, None] + bend + bend.mT


def softmax_derivatives(tokens: Tensor, mu: Tensor, lam: float) -> tuple[Tensor, Tensor, Tensor]:
    """The output (..., d), its Jacobian (..., d, d) and its Hessian (..., d, d, d)."""
    weights = _softmax_weights(_scores(tokens, mu), lam)
    mean = weights @ tokens
    centred = tokens.mT - mean.mT  # (run, prompt, d, L)
    weighted = weights * centred
    skew = [(weighted * row[..., None, :]) @ centred.mT for row in centred.unbind(-2)]
    cumulants = mean[..., 0, :], weighted @ centred.mT, torch.stack(skew, dim=-3)
    return _chain_rule(tokens[..., 0, :], mu, lam, cumulants)


def infinite_derivatives(
    first: Tensor, cov: Tensor, mu: Tensor, lam: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The same for λΣμμᵀX_1, given the first tokens (run, prompt, d)."""
    mean = lam * (first @ mu[..., None]) * (mu[:, None] @ cov)
    no_skew = cov.new_zeros(1, 1, *cov.shape[1:], cov.shape[-1])
    return _chain_rule(first, mu, lam, (mean, cov[:, None], no_skew))

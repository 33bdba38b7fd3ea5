"""The reconstruction risk of one attention head on Gaussian tokens (arXiv 2605.18315)."""

import math
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError
from attention_spectra.pca.objectives import infinite_softmax, linear
from attention_spectra.pca.quadrature import softmax_moments

LONGEST_PROMPT = 10**9
ROUNDING = 1e-6  # lets through a covariance that was computed in single precision


def _checked(mu: ArrayLike, cov: ArrayLike, lam: float) -> tuple[Floats, Floats]:
    try:
        vector, matrix = np.asarray(mu, dtype=float), np.asarray(cov, dtype=float)
    except (TypeError, ValueError):
        raise InputError("mu, cov: give a vector and a square matrix of numbers") from None
    if vector.ndim != 1 or not vector.size or matrix.shape != vector.shape * 2:
        raise InputError(
            f"mu, cov: give d numbers and a d × d matrix, not {vector.shape} and {matrix.shape}"
        )
    if not (np.isfinite(vector).all() and np.isfinite(matrix).all()):
        raise InputError("mu, cov: every entry must be a finite number")
    slack = ROUNDING * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > slack or np.linalg.eigvalsh(matrix)[0] < -slack:
        raise InputError("cov: a covariance must be symmetric, with no negative eigenvalue")
    if not isinstance(lam, Real) or not 0 <= float(lam) < math.inf:
        raise InputError(f"lam: give a finite number of 0 or more, not {lam!r}")
    return vector, matrix


def _checked_length(length: object) -> int:
    if not isinstance(length, Integral) or not 1 <= int(length) <= LONGEST_PROMPT:
        raise InputError(f"length: give a whole number of tokens from 1 to 10⁹, not {length!r}")
    return int(length)


def softmax_risk(mu: ArrayLike, cov: ArrayLike, lam: float, length: int | None = None) -> float:
    """E‖X_1 − Σ_k softmax_k(λ X_1ᵀμ μᵀX_k) X_k‖² for independent tokens X_k ~ N(0, Σ).

    Args:
        mu: the head's parameter, d numbers.
        cov: Σ, d × d.
        lam: the inverse temperature λ.
        length: the number of tokens, the first included. `None` is the infinite prompt, whose
            risk is tr Σ − 2λ μᵀΣ²μ + λ² μᵀΣμ μᵀΣ²μ. A finite prompt is integrated by
            quadrature, not sampled, to about 1e-6 of tr Σ.

    Example:
        >>> softmax_risk([1, 0], [[2, 0], [0, 1]], lam=0.5)
        1.0
    """
    vector, matrix = _checked(mu, cov, lam)
    if length is None:
        return float(infinite_softmax(matrix, lam).value(vector))
    pushed = matrix @ vector
    a = max(float(vector @ pushed), 0.0)
    along, across = softmax_moments(lam * a, _checked_length(length))
    variance_along = pushed @ pushed / a if a else 0.0
    return float(variance_along * along + (np.trace(matrix) - variance_along) * across)


def linear_risk(mu: ArrayLike, cov: ArrayLike, lam: float, length: int) -> float:
    """E‖X_1 − (λ/L) Σ_k (X_1ᵀμ μᵀX_k) X_k‖² for L = `length` independent tokens X_k ~ N(0, Σ).

    With t = tr Σ, a = μᵀΣμ and b = μᵀΣ²μ this is exactly

        t − (2λ/L) ta − 2λ (L+1)/L · b + λ² (L+2)/L² · ta² + λ² (L+2)(L+3)/L² · ab.

    The other arguments are those of `softmax_risk`.

    Example:
        >>> round(linear_risk([1, 0], [[2, 0], [0, 1]], lam=0.5, length=10), 2)
        1.48
    """
    vector, matrix = _checked(mu, cov, lam)
    return float(linear(matrix, lam, _checked_length(length)).value(vector))

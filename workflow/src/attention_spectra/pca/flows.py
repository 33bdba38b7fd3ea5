"""Gradient flow on the infinite-prompt risk, and its relatives. States are (run, d)."""

from collections.abc import Callable

import numpy as np
from scipy.integrate import solve_ivp

from attention_spectra.core.arrays import Floats

Velocity = Callable[[Floats], Floats]


def integrate(velocity: Velocity, start: Floats, times: Floats, units: Floats) -> Floats:
    """The states (time, run, d) at `times`, which each run counts in its own `units`."""
    band = start.shape[1] - 1  # runs do not interact, so the Jacobian is banded
    solution = solve_ivp(
        lambda _, flat: (units[:, None] * velocity(flat.reshape(start.shape))).ravel(),
        (0, times[-1]),
        start.ravel(),
        method="LSODA",  # the flows are stiff: their rates span the squared condition number
        t_eval=times,
        rtol=1e-11,
        atol=1e-13,
        lband=band,
        uband=band,
    )
    if not solution.success:
        raise ArithmeticError(f"the flow could not be integrated: {solution.message}")
    return solution.y.T.reshape(len(times), *start.shape)


def oja_velocity(w: Floats, cov: Floats) -> Floats:
    """Σw − (wᵀΣw) w."""
    pushed = np.einsum("rij,rj->ri", cov, w)
    return pushed - (w * pushed).sum(-1, keepdims=True) * w


def whitened_velocity(w: Floats, cov: Floats, lam: float) -> Floats:
    """The attention flow in w = Σ^1/2 μ: Σ[2λ(2 − λ wᵀw) Σw − 2λ² (wᵀΣw) w]."""
    pushed = np.einsum("rij,rj->ri", cov, w)
    a, b = (w * w).sum(-1, keepdims=True), (w * pushed).sum(-1, keepdims=True)
    return np.einsum("rij,rj->ri", cov, 2 * lam * (2 - lam * a) * pushed - 2 * lam**2 * b * w)

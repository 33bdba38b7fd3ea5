"""The attention flow beside Oja's flow, and attention's descent beside the classical methods."""

from typing import NamedTuple

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed
from attention_spectra.pca.baselines import oja_rule, power_iteration, running_svd
from attention_spectra.pca.covariances import eigenpairs, leading_pair, normal_starts, unit
from attention_spectra.pca.descent import Training, checkpoints, descend
from attention_spectra.pca.flows import integrate, oja_velocity, whitened_velocity
from attention_spectra.pca.objectives import infinite_softmax

TIMES = np.geomspace(0.01, 1e4, 61)
ITERATIONS, BATCH = 1000, 32


class Flows(NamedTuple):
    """States (time, run, d) from one start. Time is in 1/(λσ_1²), and for Oja in 1/σ_1."""

    times: Floats
    target: Floats  # (run, d)
    attention: Floats  # μ
    mapped: Floats  # Σ^1/2 μ
    whitened: Floats  # w, integrated on its own
    oja: Floats


def compare_flows(cov: Floats, lam: float, seed: int) -> Flows:
    variances, directions = eigenpairs(cov)
    root = directions.mT @ (np.sqrt(variances)[..., None] * directions)
    risk, top = infinite_softmax(cov, lam), variances[:, 0]
    start = unit(normal_starts(cov, seed))
    start_w, units = np.einsum("rij,rj->ri", root, start), 1 / (lam * top**2)
    attention = integrate(lambda mu: -risk.gradient(mu), start, TIMES, units)
    return Flows(
        TIMES,
        directions[:, 0],
        attention,
        np.einsum("rij,trj->tri", root, attention),
        integrate(lambda w: whitened_velocity(w, cov, lam), start_w, TIMES, units),
        integrate(lambda w: oja_velocity(w, cov), unit(start_w), TIMES, 1 / top),
    )


def compare_iterations(cov: Floats, lam: float, seed: int) -> dict[tuple[str], Training]:
    """Attention and power iteration are given Σ. Oja's rule and the SVD share one stream."""
    top, direction = leading_pair(cov)
    start, steps = unit(normal_starts(cov, seed)), checkpoints(ITERATIONS)
    rng = np.random.default_rng(derive_seed(seed, "stream"))
    batches = rng.standard_normal((ITERATIONS, len(cov), BATCH, cov.shape[-1]))
    batches = batches @ np.linalg.cholesky(cov).mT
    rates = 0.5 / top / (1 + np.arange(ITERATIONS)[:, None] / 20)
    risk = infinite_softmax(cov, lam)
    small = start * np.sqrt(0.1 / risk.kappa(start))[:, None]
    attention = descend(risk.gradient, small, (1 / (8 * lam * top**2))[:, None], ITERATIONS)
    return {
        ("attention, GD",): Training(steps, attention, direction),
        ("power iteration",): Training(steps, power_iteration(cov, start, ITERATIONS), direction),
        ("Oja's rule",): Training(steps, oja_rule(batches, start, rates), direction),
        ("SVD",): Training(steps[1:], running_svd(batches, steps[1:]), direction),
    }

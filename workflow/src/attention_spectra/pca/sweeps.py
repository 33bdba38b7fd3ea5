"""Where training ends, against the prompt's length and against the dimension."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed
from attention_spectra.pca import objectives
from attention_spectra.pca.attention import linear_gradient, softmax_gradient
from attention_spectra.pca.covariances import (
    draw_covariances,
    draw_spikes,
    eigenpairs,
    leading_pair,
    normal_starts,
    spiked_scales,
    unit,
)
from attention_spectra.pca.descent import Training, checkpoints, descend
from attention_spectra.pca.prompts import seeded, single
from attention_spectra.pca.sgd import descend_risk, sampled_gradient
from attention_spectra.pca.training import wishart_sgd

Sweep = dict[tuple[str, int], Training]  # by head, and length or dimension
WISHART_STEPS = 2000


def stable_step(risk: objectives.Risk, optimum: Floats, step: float) -> Floats:
    """Each run's step. One that the curvature at the minimum cannot bear is cut to half of that."""
    hessians = (
        replace(risk, cov=cov).hessian(mu) for cov, mu in zip(risk.cov, optimum, strict=True)
    )
    largest_stable = np.array([2 / np.linalg.eigvalsh(hessian)[-1] for hessian in hessians])
    return np.where(step < largest_stable, step, largest_stable / 2)


def sweep_lengths(
    cov: Floats, settings: Mapping[str, Any], seed: int, device: torch.device
) -> Sweep:
    """SGD, with the authors' λ and starts."""
    noise = normal_starts(cov, seed)
    steps, sweep = settings["steps"], {}
    for length in sorted(set(settings["lengths"])):
        heads = {
            "softmax": (softmax_gradient, 0.1, 0.1 * noise),
            "linear": (linear_gradient, 0.001 * length, 0.01 * noise),
        }
        for head, (formula, lam, start) in heads.items():
            generator = seeded(derive_seed(seed, "sweep", head, length), device)
            gradient = sampled_gradient(formula, cov, lam, length, settings["batch"], generator)
            states = descend(gradient, single(start, device), settings["step"], steps)
            sweep[head, length] = Training(checkpoints(steps), states, leading_pair(cov)[1])
    return sweep


def sweep_dimensions(settings: Mapping[str, Any], seed: int, device: torch.device) -> Sweep:
    """Descent on the closed forms, with λ and the step scaled with d as the authors do.

    Descent commutes with rotations, so it runs in each Σ's eigenbasis, where many runs are cheap.
    """
    steps, sweep = settings["dimension_steps"], {}
    for d in sorted(set(settings["dimensions"])):
        variances, directions = eigenpairs(draw_covariances(seed, settings["dimension_runs"], d))
        cov, top = variances[:, None] * np.eye(d), variances[:, 0]
        start = np.einsum("rij,rj->ri", directions, unit(normal_starts(cov, seed)))
        softmax_radius = objectives.infinite_softmax_radius(top, 0.1 / d)
        linear_radius = objectives.linear_radius(top, variances.sum(1), 0.01, d)
        heads = {
            "softmax": (objectives.infinite_softmax(cov, 0.1 / d), softmax_radius, 0.5 / d**2),
            "linear": (objectives.linear(cov, 0.01, d), linear_radius, 1 / d**2),
        }
        for head, (risk, radius, step) in heads.items():
            optima = radius[:, None] * np.eye(d)[0]
            capped = stable_step(risk, optima, step)
            diagonal = objectives.DiagonalRisk(cov, risk.lam, risk.spread, risk.gain)
            turned = descend_risk(diagonal, start, capped, steps, device)
            states = np.einsum("sri,rij->srj", turned, directions)
            sweep[head, d] = Training(checkpoints(steps), states, directions[:, 0])
    return sweep


def sweep_wishart_lengths(
    spikes: Floats, lengths: list[int], settings: Mapping[str, Any], seed: int, device: torch.device
) -> Sweep:
    """SGD on prompts that each have a covariance of their own. `settings` are `pca.wishart`."""
    scale = spiked_scales(spikes, settings["noise"], settings["spike"])
    start, sweep = unit(normal_starts(scale, seed)), {}
    for length in sorted(set(lengths)):
        generator = seeded(derive_seed(seed, "sweep", "wishart", length), device)
        states = wishart_sgd(scale, start, {**settings, "length": length}, generator)
        sweep["softmax", length] = Training(checkpoints(settings["steps"]), states, spikes)
    return sweep


def sweep_wishart_dimensions(
    runs: int, settings: Mapping[str, Any], seed: int, device: torch.device
) -> Sweep:
    """Descent on the infinite prompt's mean risk, with the authors' settings for each d."""
    steps, sweep = min(WISHART_STEPS, settings["dimension_steps"]), {}
    for d in sorted(set(settings["dimensions"])):
        spikes = draw_spikes(seed, runs, d)
        scale = spiked_scales(spikes, 1, 2)
        risk = objectives.infinite_wishart(scale, 0.1 / d, degrees=d)
        states = descend_risk(risk, unit(normal_starts(scale, seed)), 0.5 / d**2, steps, device)
        sweep["softmax", d] = Training(checkpoints(steps), states, spikes)
    return sweep

"""Softmax, linear and in-context heads, trained on their exact risks and on sampled prompts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed
from attention_spectra.pca import objectives
from attention_spectra.pca.attention import linear_gradient, linear_output, softmax_gradient
from attention_spectra.pca.covariances import leading_pair, normal_starts, spiked_scales, unit
from attention_spectra.pca.descent import Training, checkpoints, descend
from attention_spectra.pca.prompts import (
    gaussian_prompts,
    in_blocks,
    seeded,
    single,
    wishart_prompts,
)
from attention_spectra.pca.sgd import descend_risk, sampled_gradient

Settings = Mapping[str, Any]
Trainings = dict[tuple[str, str], Training]  # by method and case

SOFTMAX_START, LINEAR_START = 0.1, 0.01  # the authors' standard deviations of μ's entries


def train_infinite(cov: Floats, settings: Settings, seed: int, device: torch.device) -> Training:
    risk, steps = objectives.infinite_softmax(cov, settings["lam"]), settings["steps"]
    states = descend_risk(risk, unit(normal_starts(cov, seed)), settings["step"], steps, device)
    return Training(checkpoints(steps), states, leading_pair(cov)[1])


def train_softmax(cov: Floats, settings: Settings, seed: int, device: torch.device) -> Trainings:
    """SGD on real prompts, checked by descent on the exact finite-prompt risk."""
    lam, length, step, steps = (settings[key] for key in ("lam", "length", "step", "steps"))
    start = SOFTMAX_START * normal_starts(cov, seed)
    reach = max(4, 2 * objectives.infinite_softmax(cov, lam).kappa(start).max())
    risk = objectives.finite_softmax(cov, lam, length, (0, reach))
    generator = seeded(derive_seed(seed, "softmax"), device)
    gradient = sampled_gradient(softmax_gradient, cov, lam, length, settings["batch"], generator)
    paths = {
        "GD": descend_risk(risk, start, step, steps, device),
        "SGD": descend(gradient, single(start, device), step, steps),
    }
    return {
        (method, f"L = {length}"): Training(checkpoints(steps), states, leading_pair(cov)[1])
        for method, states in paths.items()
    }


def train_linear(cov: Floats, settings: Settings, seed: int, device: torch.device) -> Trainings:
    lam, step, steps, batch = (settings[key] for key in ("lam", "step", "steps", "batch"))
    start, trainings = LINEAR_START * normal_starts(cov, seed), {}
    for length in sorted({settings["length"], *settings["other_lengths"]}):
        generator = seeded(derive_seed(seed, "linear", length), device)
        gradient = sampled_gradient(linear_gradient, cov, lam, length, batch, generator)
        paths = {
            "GD": descend_risk(objectives.linear(cov, lam, length), start, step, steps, device),
            "SGD": descend(gradient, single(start, device), step, steps),
        }
        for method, states in paths.items():
            training = Training(checkpoints(steps), states, leading_pair(cov)[1])
            trainings[method, f"L = {length}"] = training
    return trainings


def wishart_sgd(
    scale: Floats, start: Floats, settings: Settings, generator: torch.Generator
) -> Floats:
    root = single(np.linalg.cholesky(scale), generator.device)
    sizes = [settings[key] for key in ("degrees", "covariances", "prompts", "length")]
    degrees, covariances, prompts, length = sizes
    blocks = list(in_blocks(covariances, len(root) * prompts * length * degrees))

    def gradient(mu: torch.Tensor) -> torch.Tensor:
        total = torch.zeros_like(mu)
        for count in (block.stop - block.start for block in blocks):
            tokens = wishart_prompts(root, degrees, count, prompts, length, generator)
            total += count / covariances * softmax_gradient(tokens, mu, settings["lam"])
        return total

    return descend(gradient, single(start, generator.device), settings["step"], settings["steps"])


def train_wishart(spikes: Floats, settings: Settings, seed: int, device: torch.device) -> Trainings:
    """Every prompt has a covariance of its own. `spikes` holds each run's direction v."""
    lam, degrees, step, steps = (settings[key] for key in ("lam", "degrees", "step", "steps"))
    scale, flat = (spiked_scales(spikes, settings["noise"], s) for s in (settings["spike"], 0))
    start = unit(normal_starts(scale, seed))
    infinite = objectives.infinite_wishart(scale, lam, degrees)
    reach = max(4 / degrees, 2 * infinite.kappa(start).max())
    finite = objectives.finite_wishart(scale, lam, degrees, settings["length"], reach)
    generator, case = seeded(derive_seed(seed, "wishart"), device), f"L = {settings['length']}"
    paths = {
        ("GD", "L = ∞"): descend_risk(infinite, start, step, steps, device),
        ("GD", case): descend_risk(finite, start, step, steps, device),
        ("SGD", case): wishart_sgd(scale, start, settings, generator),
        ("SGD", "θ = 0"): wishart_sgd(flat, start, settings, generator),
    }
    return {key: Training(checkpoints(steps), states, spikes) for key, states in paths.items()}


def linear_risks_at_optimum(
    cov: Floats, settings: Settings, seed: int, device: torch.device
) -> dict[str, Floats]:
    """Each run's risk by the talk's formula, by the full one and by Monte Carlo."""
    lam, length, prompts = settings["lam"], settings["length"], settings["check_prompts"]
    variance, direction = leading_pair(cov)
    radius = objectives.linear_radius(variance, np.linalg.trace(cov), lam, length)
    optimum = radius[:, None] * direction
    root, mu = single(np.linalg.cholesky(cov), device), single(optimum, device)
    generator, total = seeded(derive_seed(seed, "formula"), device), np.zeros(len(cov))
    for block in in_blocks(prompts, mu.numel() * length):
        tokens = gaussian_prompts(root, block.stop - block.start, length, generator)
        error = tokens[:, :, 0] - linear_output(tokens, mu, lam)
        total += error.square().sum((1, 2)).cpu().numpy()
    return {
        "printed": objectives.linear(cov, lam, length, printed=True).value(optimum),
        "corrected": objectives.linear(cov, lam, length).value(optimum),
        "sampled": total / prompts,
    }

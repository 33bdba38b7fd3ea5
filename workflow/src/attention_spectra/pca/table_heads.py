"""The three heads on a user's table: a test of the theory away from Gaussian tokens."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import torch

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.seeds import derive_seed
from attention_spectra.pca.attention import linear_gradient, softmax_gradient
from attention_spectra.pca.covariances import unit
from attention_spectra.pca.deflation import (
    STEP,
    centred_rows,
    infinite_head_paths,
    random_starts,
    step_scale,
)
from attention_spectra.pca.descent import Training, checkpoints, descend
from attention_spectra.pca.prompts import in_blocks, seeded, single, table_prompts
from attention_spectra.pca.sgd import Gradient

CLIP = 5.0  # on the gradient's norm: a step then moves μ by half its final length at most
TIED = 1e-3  # variances closer than this, relatively, name a subspace and no direction


def svd_subspaces(rows: Floats, count: int) -> list[Floats]:
    """For each leading component, orthonormal rows that span it and all that tie with it."""
    _, singular, directions = np.linalg.svd(np.linalg.qr(rows, mode="r"))
    variances = singular**2
    ties = [np.abs(variances - variance) <= TIED * variance for variance in variances[:count]]
    return [directions[tied] for tied in ties]


def _polar_span(rows: Floats) -> tuple[Floats, Floats | None]:
    """A wide table in an orthonormal basis (n, d) of its rows, in which random starts are drawn.

    Where rows repeat, rounding would choose QR's basis, and so each processor its own start.
    """
    if rows.shape[1] <= len(rows):
        return rows, None
    left, singular, right = np.linalg.svd(rows, full_matrices=False)
    return (left * singular) @ left.T, left @ right


def _train_sampled_head(
    formula: Gradient,
    rows: Floats,
    settings: Mapping[str, Any],
    rng: np.random.Generator,
    generator: torch.Generator,
) -> Floats:
    """The directions of Σμ, (checkpoint, run, d), under SGD on prompts of the table's rows."""
    runs, batch, length, steps = (settings[key] for key in ("runs", "batch", "length", "steps"))
    cov = rows.T @ rows / len(rows)
    scale = step_scale(cov, rng)
    cov, tokens = cov / scale, single(rows / np.sqrt(scale), generator.device)
    blocks = list(in_blocks(batch, runs * length * len(cov)))
    decay = iter(np.linspace(1, 0, steps, endpoint=False))  # to quiet the noise and expose the bias

    def gradient(mu: torch.Tensor) -> torch.Tensor:
        total = torch.zeros_like(mu)
        for count in (block.stop - block.start for block in blocks):
            prompts = table_prompts(tokens, runs, count, length, generator)
            total += count / batch * formula(prompts, mu, 1.0)
        # One outlying row must not throw a run away.
        return float(next(decay)) * total / (total.norm(dim=1, keepdim=True) / CLIP).clamp(min=1)

    start = single(random_starts(cov, runs, rng), generator.device)
    return unit(descend(gradient, start, STEP, steps) @ cov)


def _sampled_head_paths(
    formula: Gradient, rows: Floats, settings: Mapping[str, Any], seed: int, device: torch.device
) -> Iterator[Floats]:
    """A head removes what its own first run found, so its errors carry into later components."""
    rng, generator = np.random.default_rng(seed), seeded(seed, device)
    while True:
        paths = _train_sampled_head(formula, rows, settings, rng, generator)
        yield paths
        rows = rows - np.outer(rows @ paths[-1, 0], paths[-1, 0])


def softmax_components(
    samples: Floats, count: int, settings: Mapping[str, Any], seed: int
) -> Floats:
    """Unit rows (count, d), each the output direction of one finite softmax head trained by SGD.

    `settings` has the `length`, `steps` and `batch` of the config's `pca.tables`.
    """
    rows, basis = _polar_span(centred_rows(samples)[0])
    if not 1 <= count <= (rank := np.linalg.matrix_rank(rows)):
        raise InputError(f"count: give a number from 1 to the samples' rank, {rank}, not {count}")
    one_run = {**settings, "runs": 1}
    heads = _sampled_head_paths(softmax_gradient, rows, one_run, seed, torch.device("cpu"))
    directions = np.array([paths[-1, 0] for paths in islice(heads, count)])
    return directions if basis is None else directions @ basis


def train_on_table(
    samples: Floats, settings: Mapping[str, Any], seed: int, device: torch.device
) -> dict[tuple[int, str], Training]:
    """Train every kind of head. The result's keys are (component, head)."""
    rows, _ = _polar_span(centred_rows(samples)[0])
    rng = np.random.default_rng(derive_seed(seed, "infinite"))
    exact = list(islice(infinite_head_paths(rows, rng), settings["components"]))
    if len(exact) < settings["components"]:
        notice(f"the table has rank {len(exact)}, so only that many components are shown")
    targets, trainings = svd_subspaces(rows, len(exact)), {}
    for index, (path, target) in enumerate(zip(exact, targets, strict=True)):
        if len(target) > 1:
            notice(f"component {index + 1} is one of {len(target)} tied ones: scored as a subspace")
        steps = checkpoints(max(len(path) - 1, 1))
        states = path[np.minimum(steps, len(path) - 1), None]
        trainings[index + 1, "infinite prompt"] = Training(steps, states, target[None])
    for name, formula in (("softmax", softmax_gradient), ("linear", linear_gradient)):
        paths = _sampled_head_paths(formula, rows, settings, derive_seed(seed, name), device)
        for index, (target, states) in enumerate(zip(targets, paths, strict=False)):
            training = Training(checkpoints(settings["steps"]), states, target[None])
            trainings[index + 1, f"{name}, L = {settings['length']}"] = training
    return trainings

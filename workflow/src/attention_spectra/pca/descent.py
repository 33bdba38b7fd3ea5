"""Gradient descent, for all the runs of an experiment at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.pca.objectives import Array

CHECKPOINTS = 60
RUNAWAY = 1e12


class Training(NamedTuple):
    steps: Ints  # (checkpoint,), from 0
    states: Floats  # (checkpoint, run, d); NaN from where a run diverged
    target: Floats  # (run, d), or (run, tied, d): the direction or subspace to be found


def checkpoints(steps: int) -> Ints:
    """Step 0, and log-spaced steps up to the last."""
    return np.unique([0, *np.geomspace(1, steps, CHECKPOINTS).round().astype(int)])


def descend(gradient: Callable[[Array], Array], start: Array, step: Array, steps: int) -> Floats:
    """The states at `checkpoints(steps)`. `start` is (run, d), an array or a tensor.

    Runs share no number, so one that diverges leaves the others alone. Nothing is read back from
    the device before the end.
    """
    wanted, mu, kept = set(checkpoints(steps).tolist()), start, [start]
    with np.errstate(over="ignore", invalid="ignore"):
        for done in range(1, steps + 1):
            mu = mu - step * gradient(mu)
            if done in wanted:
                kept.append(mu)
    states = np.array([state.tolist() for state in kept])
    sound = np.logical_and.accumulate((np.abs(states) < RUNAWAY).all(-1))
    return np.where(sound[..., None], states, np.nan)

"""How close the PCA study's training runs get to their target direction, by absolute cosine.

Where eigenvalues tie, the target is a subspace, and the cosine is that of the angle to it.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import notice

Trajectory = tuple[Any, ...]  # the steps, the (step, run, d) states, and the target
AUTHORS = ", the authors' step and batch"  # added to the name of a method


def absolute_cosine(states: Floats, target: Floats) -> Floats:
    """The absolute cosine of each run's states with its target.

    `target` has unit rows, and is (run, d), or (run, tied, d) for a subspace. A state that has
    diverged to NaN scores 0, because leaving it out would make training look better than it is.
    """
    basis = target[:, None] if target.ndim == 2 else target
    projected = np.linalg.norm((basis @ states[..., None])[..., 0], axis=-1)
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(projected / np.linalg.norm(states, axis=-1)).clip(max=1)


def random_cosine(dimension: int) -> float:
    """The median absolute cosine of a random direction with a fixed one."""
    return math.sqrt(special.betaincinv(0.5, (dimension - 1) / 2, 0.5))


def quartiles(values: Floats, name: str) -> dict[str, Any]:
    """Columns for a table: the last axis's median as `name`, its quartiles as `low` and `high`."""
    median, low, high = np.quantile(values, [0.5, 0.25, 0.75], axis=-1)
    return {name: median, "low": low, "high": high}


def cosine_curves(paths: Mapping[Any, Trajectory], by: Sequence[str]) -> pd.DataFrame:
    """A row for each trajectory and step, with the median `cosine` over runs and its quartiles.

    The parts of a trajectory's key go in the columns that `by` names. The columns `diverged` and
    `runs` count the runs that have diverged, and all runs.
    """
    curves = []
    for key, (steps, states, target) in paths.items():
        labels = dict(zip(by, key, strict=True))
        diverged, runs = np.isnan(states).any(-1).sum(-1), states.shape[1]
        if diverged[-1]:
            case = ", ".join(map(str, key))
            notice(f"{diverged[-1]} of {runs} runs diverged and score 0 ({case}): lower the step")
        band = quartiles(absolute_cosine(states, target), "cosine")
        counts = {"diverged": diverged, "runs": runs}
        curves.append(pd.DataFrame({**labels, "step": steps, **band, **counts}))
    table = pd.concat(curves, ignore_index=True)
    return table[table["step"] > 0]  # steps are drawn on a log axis


def alignment_table(head: str, paths: Mapping[Any, Trajectory]) -> pd.DataFrame:
    """One head's `cosine_curves` by method and case, with a random direction's cosine as `null`."""
    dimension = next(iter(paths.values()))[1].shape[-1]
    named = {(head, *key): path for key, path in paths.items()}
    return cosine_curves(named, ["head", "method", "case"]).assign(null=random_cosine(dimension))


def as_the_authors(paths: Mapping[Any, Trajectory]) -> dict[Any, Trajectory]:
    """The same paths, under methods that say that they have the authors' settings."""
    return {(method + AUTHORS, case): path for (method, case), path in paths.items()}


def end_cosines(path: Trajectory) -> tuple[Floats, Floats]:
    """Each run's absolute cosine before training, and after."""
    _, states, target = path
    return absolute_cosine(states[0], target), absolute_cosine(states[-1], target)


def final_cosines(
    exact: Trajectory, sampled: Trajectory, control: Trajectory | None = None
) -> pd.DataFrame:
    """Each run's final cosine after descent on the closed form (`exact`) and after SGD (`sampled`).

    The column `control` is the final cosine of that trajectory or, without one, the cosine before
    SGD. The column `null` is that of a random direction.
    """
    before, after = end_cosines(sampled)
    dimension = sampled[1].shape[-1]
    return pd.DataFrame(
        {
            "exact": end_cosines(exact)[1],
            "sampled": after,
            "null": random_cosine(dimension),
            "control": end_cosines(control)[1] if control else before,
            "dimension": dimension,
        }
    )

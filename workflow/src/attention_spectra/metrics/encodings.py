"""A head's outputs against the rank-one Gaussian that the theory predicts."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats

POINTS = 400
EDGES = np.linspace(-3.6, 3.6, 25)
CURVE = np.linspace(-3.6, 3.6, 73)


def output_covariance_error(mu: Floats, cov: Floats, lam: float) -> Floats:
    """For each run, the relative distance from the covariance of λΣμμᵀX to σ_1 u_1 u_1ᵀ.

    A run that diverged scores 1, as a head with no output does.
    """
    operator = lam * cov @ mu[:, :, None] @ mu[:, None, :]
    variances, directions = np.linalg.eigh(cov)
    top, axis = variances[:, -1], directions[:, :, -1:]
    gap = operator @ cov @ operator.mT - top[:, None, None] * axis @ axis.mT
    return np.nan_to_num(np.linalg.matrix_norm(gap) / top, nan=1.0)


def encoding_evidence(states: Floats, cov: Floats, lam: float) -> pd.DataFrame:
    """The error after training and, as the null, before it."""
    trained, untrained = (output_covariance_error(mu, cov, lam) for mu in states[[-1, 0]])
    return pd.DataFrame({"error": trained, "null": untrained})


def encodings_table(encoded: Mapping[int, tuple[Floats, Floats]]) -> pd.DataFrame:
    """Each length's tokens and encodings (prompt, d), in Σ's eigenbasis over √σ_1: the first few
    as points, and all the encodings' first coordinates as a density beside the limit's."""
    centres, width = (EDGES[1:] + EDGES[:-1]) / 2, EDGES[1] - EDGES[0]
    parts = []
    for length, (tokens, outputs) in encoded.items():
        series: dict[str, tuple[Floats, Floats]] = {
            "token": (tokens[:POINTS, 0], tokens[:POINTS, 1]),
            "encoding": (outputs[:POINTS, 0], outputs[:POINTS, 1]),
            "density": (centres, np.histogram(outputs[:, 0], EDGES)[0] / (len(outputs) * width)),
            "limit": (CURVE, np.exp(-(CURVE**2) / 2) / np.sqrt(2 * np.pi)),
        }
        parts += [
            pd.DataFrame({"length": length, "part": part, "x": x, "y": y})
            for part, (x, y) in series.items()
        ]
    return pd.concat(parts, ignore_index=True)

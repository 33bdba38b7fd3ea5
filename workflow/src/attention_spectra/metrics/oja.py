"""The attention flow against Oja's. States are (time, run, d)."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.metrics.cosine import absolute_cosine, quartiles, random_cosine

Flows = tuple[Floats, Floats, Floats, Floats, Floats, Floats]  # time, u_1, μ, Σ^1/2 μ, w, Oja


def _gaps(mapped: Floats, whitened: Floats) -> Floats:
    return np.linalg.norm(mapped - whitened, axis=-1) / np.linalg.norm(whitened, axis=-1)


def oja_table(flows: Flows, iterations: pd.DataFrame) -> pd.DataFrame:
    """`iterations` holds the discrete methods' cosine curves. `x` is time or the iteration."""
    times, target, attention, mapped, whitened, oja = flows
    curves = {
        ("flows", "attention, μ"): absolute_cosine(attention, target),
        ("flows", "attention, w"): absolute_cosine(mapped, target),
        ("flows", "Oja's flow"): absolute_cosine(oja, target),
        ("gap", "gap"): _gaps(mapped, whitened),
    }
    parts = [
        pd.DataFrame({"panel": panel, "method": method, "x": times, **quartiles(values, "y")})
        for (panel, method), values in curves.items()
    ]
    stepped = iterations.rename(columns={"step": "x", "cosine": "y"})
    return pd.concat([*parts, stepped.assign(panel="iterations")], ignore_index=True)


def oja_evidence(flows: Flows) -> pd.DataFrame:
    """For each run, the largest relative gap, and the cosine between the two flows' ends."""
    _, target, _, mapped, whitened, oja = flows
    end = oja[-1] / np.linalg.norm(oja[-1], axis=-1, keepdims=True)
    return pd.DataFrame(
        {
            "gap": _gaps(mapped, whitened).max(0),
            "cosine": absolute_cosine(mapped[-1], end),
            "null": random_cosine(target.shape[-1]),
        }
    )

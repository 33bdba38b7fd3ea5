"""The squared Wasserstein distance from a sample to a Gaussian that lies on a line."""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import special

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed
from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.intervals import log_log_slope, mean_interval

BOUND_SLOPE = -1 / 145
ABOVE_FLOOR = 3  # a slope is fitted where the distance is this many times the floor
FEWEST_LENGTHS = 3
FLOOR_REPEATS = 100


def squared_distance_to_line(samples: Floats, direction: Floats, variance: float) -> Floats:
    """W_2² from the empirical law of `samples` (..., n, d) to N(0, variance · eeᵀ), exactly.

    Every plan pays the same to reach the line. Along it, the i-th smallest sample takes the i-th
    of n equally likely slices of the Gaussian, whose means are known. That leaves a sort.
    """
    count = samples.shape[-2]
    density = np.exp(-(special.ndtri(np.arange(count + 1) / count) ** 2) / 2) / math.sqrt(
        2 * math.pi
    )
    matched = np.sort(samples @ direction) @ -np.diff(density)
    return np.square(samples).sum(-1).mean(-1) + variance - 2 * math.sqrt(variance) * matched


def sampling_floor(count: int, rng: np.random.Generator) -> float:
    """The mean distance to N(0, 1) of `count` samples from that very law."""
    draws = (rng.standard_normal((count, 1)) for _ in range(FLOOR_REPEATS))
    return float(np.mean([squared_distance_to_line(draw, np.ones(1), 1) for draw in draws]))


def distances_table(encodings: Mapping[int, Floats], seed: int) -> pd.DataFrame:
    """From each length's encodings (run, sample, d) to N(0, 1) on the first axis."""
    _, count, dimension = next(iter(encodings.values())).shape
    rows = [
        (length, run, distance)
        for length, samples in encodings.items()
        for run, distance in enumerate(squared_distance_to_line(samples, np.eye(dimension)[0], 1))
    ]
    table = pd.DataFrame(rows, columns=["length", "run", "distance"])
    rng = np.random.default_rng(derive_seed(seed, "floor"))
    return table.assign(floor=sampling_floor(count, rng))


def distance_slopes(distances: pd.DataFrame) -> Floats:
    """Each run's slope, over the lengths at which the median run stands clear of the floor."""
    typical = distances.groupby("length")["distance"].transform("median")
    clear = distances[typical > ABOVE_FLOOR * distances["floor"]]
    if clear["length"].nunique() < FEWEST_LENGTHS:
        return np.array([math.nan])
    return np.array([log_log_slope(r["length"], r["distance"]) for _, r in clear.groupby("run")])


def wasserstein_table(distances: pd.DataFrame) -> pd.DataFrame:
    """By length: the median and quartiles, the floor, the fitted line and the bound's slope."""
    groups = distances.groupby("length")["distance"]
    table = pd.DataFrame([{"length": n, **quartiles(d.to_numpy(), "distance")} for n, d in groups])
    floor, fit = distances["floor"].iloc[0], mean_interval(distance_slopes(distances))
    relative = table["length"] / table["length"].iloc[0]
    fitted = (table["distance"] > ABOVE_FLOOR * floor) & np.isfinite(fit.estimate)
    line = (relative**fit.estimate).where(fitted)
    return table.assign(
        floor=floor,
        fit=line * np.exp(np.log(table["distance"] / line).mean()),
        slope=fit.estimate,
        slope_low=fit.low,
        slope_high=fit.high,
        bound=table["distance"].iloc[0] * relative**BOUND_SLOPE,
    )

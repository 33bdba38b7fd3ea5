"""How fast the encodings reach their limit law

The paper bounds the squared Wasserstein distance between the law of a finite prompt's output and
its limit by a multiple of L to the power −1/145, times a logarithm. That guarantees convergence,
but very slowly.

The squared distance from sampled outputs at the optimum to the limit Gaussian, computed exactly by
a sort, over the largest variance σ₁. The floor is what samples of the limit itself score. The slope
is fitted to each run where the distance is over three times the floor, and given with a 95%
interval. The dashed line has the bound's power, and an arbitrary height. Points are medians and the
band is the middle half of the runs.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import special

from attention_spectra.core.arrays import Floats
from attention_spectra.core.seeds import derive_seed
from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.criteria import judged, under
from attention_spectra.metrics.intervals import log_log_slope, mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import slope_text
from attention_spectra.plots.theme import BLUE, NULL, RED, THEORY, band, panels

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


def measure(sources: list[Results], settings: Settings) -> Findings:
    (stored,) = sources
    encodings = {length: samples for length, (samples,) in stored.arrays("encodings").items()}
    distances = distances_table(encodings, settings["seed"])
    return wasserstein_table(distances), distances


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.8)
    lengths = table["length"]
    band(axes, table, "length", "distance", label="measured", color=BLUE, marker="o")
    if table["fit"].notna().any():
        axes.plot(lengths, table["fit"], label=f"fit, {slope_text(table)}", color=RED, lw=0.9)
    axes.plot(lengths, table["bound"], label="the bound's slope, −1/145", **THEORY)
    axes.plot(lengths, table["floor"], label="sampling floor", **NULL)
    axes.set(xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=r"$W_2^2\ /\ \sigma_1$")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def wasserstein_rate(distances: pd.DataFrame) -> Claim:
    slope = mean_interval(distance_slopes(distances))
    text = (
        "the log–log slope of the squared Wasserstein distance in the prompt's length is below "
        "−1/145, where that distance is over three times what sampling alone gives"
    )
    return judged(
        "As the prompt grows, the distribution of the head's output nears a Gaussian on the first "
        "principal axis, at least as fast as the paper's bound",
        slope,
        under(text, slope, BOUND_SLOPE),
        null=0,
        note="" if slope.points else "Too few lengths clear the floor: raise `pca.limits.samples`.",
    )


CLAIMS = {"wasserstein-rate": wasserstein_rate}

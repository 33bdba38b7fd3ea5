"""How fast the encodings reach their limit law

The paper bounds the squared Wasserstein distance between the law of a finite prompt's output and
its limit by a multiple of L to the power −1/145, times a logarithm. That guarantees convergence,
but very slowly.

The squared distance from sampled outputs at the optimum to the limit Gaussian, computed exactly by
a sort, and divided by the largest variance σ₁. The floor is what samples of the limit itself score.
The slope is fitted to each run where the distance is over three times the floor, and given with a
95% interval. The dashed line has the bound's power, and an arbitrary height. Points are medians and
the band is the middle half of the runs.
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
from attention_spectra.plots.theme import BLUE, NULL, THEORY, WINE, band, panels

BOUND_SLOPE = -1 / 145  # the power of L in the paper's bound
ABOVE_FLOOR = 3  # a slope is fitted where the distance is this many times the floor
MIN_LENGTHS = 3  # that a slope is fitted to
FLOOR_REPEATS = 100


def squared_distance_to_line(samples: Floats, direction: Floats, variance: float) -> Floats:
    """Return the exact W_2² from the samples' empirical law to a Gaussian on a line.

    `samples` has the shape (..., n, d). The Gaussian is N(0, variance · eeᵀ), where e is the unit
    vector `direction`. Every transport plan pays the same to reach the line. Along it, the i-th
    smallest sample takes the i-th of n equally likely slices of the Gaussian, so one sort suffices.
    """
    count = samples.shape[-2]
    slice_edges = special.ndtri(np.arange(count + 1) / count)
    density = np.exp(-(slice_edges**2) / 2) / math.sqrt(2 * math.pi)
    slice_integrals = -np.diff(density)  # of x times the standard normal density
    cross_term = np.sort(samples @ direction) @ slice_integrals
    mean_square = np.square(samples).sum(-1).mean(-1)
    return mean_square + variance - 2 * math.sqrt(variance) * cross_term


def sampling_floor(count: int, rng: np.random.Generator) -> float:
    """Return the mean squared distance to N(0, 1) of `count` samples from N(0, 1) itself."""
    draws = (rng.standard_normal((count, 1)) for _ in range(FLOOR_REPEATS))
    return float(np.mean([squared_distance_to_line(draw, np.ones(1), 1) for draw in draws]))


def distances_table(encodings: Mapping[int, Floats], seed: int) -> pd.DataFrame:
    """Return each run's squared distance to N(0, 1) on the first axis, by prompt length.

    `encodings` maps a length to an array of shape (run, sample, d).
    """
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
    """Return each run's slope, over the lengths where the median is well above the floor."""
    median = distances.groupby("length")["distance"].transform("median")
    above_floor = distances[median > ABOVE_FLOOR * distances["floor"]]
    if above_floor["length"].nunique() < MIN_LENGTHS:
        return np.array([math.nan])
    runs = above_floor.groupby("run")
    return np.array([log_log_slope(run["length"], run["distance"]) for _, run in runs])


def wasserstein_table(distances: pd.DataFrame) -> pd.DataFrame:
    """Return by length the median and quartiles, the floor, the fitted line and the bound."""
    table = pd.DataFrame(
        {"length": length, **quartiles(run_distances.to_numpy(), "distance")}
        for length, run_distances in distances.groupby("length")["distance"]
    )
    floor = distances["floor"].iloc[0]
    slope = mean_interval(distance_slopes(distances))
    relative_length = table["length"] / table["length"].iloc[0]
    fitted = (table["distance"] > ABOVE_FLOOR * floor) & np.isfinite(slope.estimate)
    power_law = (relative_length**slope.estimate).where(fitted)
    scale = np.exp(np.log(table["distance"] / power_law).mean())  # puts it through the medians
    return table.assign(
        floor=floor,
        fit=power_law * scale,
        slope=slope.estimate,
        slope_low=slope.low,
        slope_high=slope.high,
        bound=table["distance"].iloc[0] * relative_length**BOUND_SLOPE,
    )


def measure(sources: list[Results], settings: Settings) -> Findings:
    """Tabulate the distances by prompt length. The evidence is each run's distances."""
    (results,) = sources
    encodings = {length: samples for length, (samples,) in results.arrays("encodings").items()}
    distances = distances_table(encodings, settings["seed"])
    return wasserstein_table(distances), distances


def _slope_text(table: pd.DataFrame) -> str:
    """Return the fitted slope with its 95% margin, such as "slope −0.50 ± 0.03"."""
    slope, high = table["slope"].iloc[0], table["slope_high"].iloc[0]
    margin = "" if math.isnan(high) else f" ± {max(high - slope, 0.01):.2f}"
    return f"slope {slope:.2f}{margin}".replace("-", "−")


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.8)
    lengths = table["length"]
    band(axes, table, "length", "distance", label="measured", color=BLUE, marker="o")
    if table["fit"].notna().any():
        axes.plot(lengths, table["fit"], label=f"fit, {_slope_text(table)}", color=WINE, lw=0.9)
    axes.plot(lengths, table["bound"], label="the bound's slope, −1/145", **THEORY)
    axes.plot(lengths, table["floor"], label="sampling floor", **NULL)
    axes.set(xscale="log", yscale="log", xlabel="Prompt length $L$", ylabel=r"$W_2^2\ /\ \sigma_1$")
    figure.legend(loc="outside lower center", ncols=2)
    return figure


def wasserstein_rate(distances: pd.DataFrame) -> Claim:
    """Judge whether the distance falls at least as fast as the paper's bound."""
    slope = mean_interval(distance_slopes(distances))
    text = (
        "the log–log slope of the squared Wasserstein distance in the prompt's length is below "
        "−1/145, where that distance is over three times what sampling alone gives"
    )
    return judged(
        "As the prompt grows, the distribution of the head's output nears a Gaussian on the first "
        "principal axis, at least as fast as the paper's bound",
        slope,
        under(text, slope, BOUND_SLOPE, name="the distance's log–log slope"),
        null=0,
        note="" if slope.points else "Too few lengths clear the floor: raise `pca.limits.samples`.",
    )


CLAIMS = {"wasserstein-rate": wasserstein_rate}

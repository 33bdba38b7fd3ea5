"""Measures the two rates of convergence that the random-walk paper proves for its simplified model.

Theorem 1: a token's distance from its word's limit, the latent, falls like 1/√k with its position
k. Theorem 2: each layer shrinks the graph's high frequencies relative to its low ones by a known
factor. The findings named `*_convergence` share these functions.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.criteria import Condition, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import mode_power
from attention_spectra.metrics.intervals import POSITIVE, log_log_slope, mean_interval
from attention_spectra.plots.lines import log_y
from attention_spectra.synthetic.traces import Trace

BINS = 24  # positions are pooled into this many log-spaced bins
GUIDE = "slope −1/2"  # the name of the line with the predicted slope
SLOWEST_SLOPE = -0.4  # a log–log slope must be below this to count as the rate 1/√k
BOUND_MARGIN = 0.02  # by how much a layer's factor may exceed the theorem's bound


def binned_distances(trace: Trace, start: int = 0) -> tuple[Floats, Floats]:
    """The centres of log-spaced bins of positions k ≥ `start`, and (layer, bin) RMS distances."""
    is_late = trace.positions + 1 >= start
    positions, squares = trace.positions[is_late] + 1, trace.distances[:, is_late] ** 2
    edges = np.geomspace(positions[0], positions[-1] + 1, BINS + 1)
    bins = np.digitize(positions, edges[1:-1])
    masks = [bins == index for index in np.unique(bins)]
    centres = [np.exp(np.log(positions[mask]).mean()) for mask in masks]
    return np.array(centres), np.sqrt([squares[:, mask].mean(axis=1) for mask in masks]).T


def slopes(traces: Sequence[Trace], layer: int) -> Floats:
    """Each trace's slope of log distance on log position, from ten times its number of words on."""
    row = list(traces[0].layers).index(layer)
    binned = (binned_distances(trace, start=10 * trace.words) for trace in traces)
    return np.array([log_log_slope(positions, distances[row]) for positions, distances in binned])


def distance_curve(panel: str, series: str, traces: Sequence[Trace], layer: int) -> pd.DataFrame:
    """A figure's rows for the traces' mean distance to the latent in one layer, by position."""
    row = list(traces[0].layers).index(layer)
    positions, distances = zip(*map(binned_distances, traces), strict=True)
    return curve(panel, series, positions[0], np.array(distances)[:, row], POSITIVE)


def guide_below(line: pd.DataFrame) -> pd.DataFrame:
    """A line with the predicted slope, which ends at half the height of a `distance_curve`."""
    ends, last = line["x"].to_numpy()[[0, -1]], line.iloc[-1]
    return curve(last["panel"], GUIDE, ends, 0.5 * last["y"] * np.sqrt(ends[-1] / ends))


def distance_axes(axes: Axes) -> None:
    """Set the scales and labels of a panel that shows a `distance_curve`."""
    log_y(axes)
    axes.set(xscale="log", xlabel="Position $k$", ylabel="RMS distance to the latent")


def falls_at_the_rate(walk_slopes: pd.Series, layer: int) -> Condition:
    """The condition of Theorem 1, on each walk's log–log slope in one layer."""
    text = f"layer {layer}'s log–log slope of distance against position is below −0.4"
    return under(text, walk_slopes, SLOWEST_SLOPE, name=f"layer {layer}'s log–log slope")


def high_low_ratios(states: Floats | None, modes: Spectrum) -> Floats:
    """The high modes' norm over the low modes', by layer of (layer, word, dimension) `states`.

    In the paper's notation, this is ‖V D^1/2 Y‖ / ‖V D^1/2 X‖.
    """
    assert states is not None
    power = np.array([mode_power(layer, modes) for layer in states])
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(
            np.sqrt(power[:, modes.high].sum(axis=1) / power[:, modes.low].sum(axis=1))
        )


def steps_above_floor(ratios: Floats) -> int:
    """The number of layers over which the ratio decays, before sampling noise stops it.

    The decay ends where the ratio first comes within twice its minimum. If it starts there, all
    layers count.
    """
    arrival = int((ratios <= 2 * np.nanmin(ratios)).argmax())
    return max(arrival - 1, 1) if arrival else len(ratios) - 1


def step_and_bound(ratios: Floats, bounds: Floats | None) -> tuple[float, float]:
    """The geometric means of a layer's factor on the ratio, and of the theorem's bound on it."""
    assert bounds is not None
    if not ratios[0]:  # there are no high modes
        return math.nan, math.nan
    steps = steps_above_floor(ratios)
    return (ratios[steps] / ratios[0]) ** (1 / steps), np.prod(bounds[:steps]) ** (1 / steps)


def shrinks_within_the_bound(walks: pd.DataFrame) -> list[Condition]:
    """The conditions of Theorem 2, on each walk's `step` and `bound` from `step_and_bound`."""
    return [
        under(
            "a layer multiplies the ratio of high to low frequencies by less than 1",
            mean_interval(walks["step"], POSITIVE),
            1,
            name="the factor per layer",
        ),
        under(
            "that factor exceeds the theorem's bound by less than 0.02",
            walks["step"] - walks["bound"],
            BOUND_MARGIN,
            name="the factor minus the theorem's bound",
        ),
    ]

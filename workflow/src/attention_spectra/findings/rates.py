"""The rates of the two theorems, as the findings about the synthetic model measure them."""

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

BINS = 24
GUIDE = "slope −1/2"
SLOWEST_SLOPE, BOUND_MARGIN = -0.4, 0.02


def binned_distances(trace: Trace, start: int = 0) -> tuple[Floats, Floats]:
    """Positions k ≥ `start` in log-spaced bins, and each sampled layer's RMS distance there."""
    kept = trace.positions + 1 >= start
    positions, squares = trace.positions[kept] + 1, trace.distances[:, kept] ** 2
    edges = np.geomspace(positions[0], positions[-1] + 1, BINS + 1)
    bins = np.digitize(positions, edges[1:-1])
    members = [bins == index for index in np.unique(bins)]
    centres = [np.exp(np.log(positions[inside]).mean()) for inside in members]
    return np.array(centres), np.sqrt([squares[:, inside].mean(axis=1) for inside in members]).T


def slopes(traces: Sequence[Trace], layer: int) -> Floats:
    """Of log distance on log position, from ten times the number of words on."""
    row = list(traces[0].layers).index(layer)
    binned = (binned_distances(trace, start=10 * trace.words) for trace in traces)
    return np.array([log_log_slope(positions, distances[row]) for positions, distances in binned])


def distance_curve(panel: str, series: str, traces: Sequence[Trace], layer: int) -> pd.DataFrame:
    row = list(traces[0].layers).index(layer)
    positions, distances = zip(*map(binned_distances, traces), strict=True)
    return curve(panel, series, positions[0], np.array(distances)[:, row], POSITIVE)


def guide_below(line: pd.DataFrame) -> pd.DataFrame:
    """The predicted slope, ending at half the height of a `distance_curve`."""
    ends, last = line["x"].to_numpy()[[0, -1]], line.iloc[-1]
    return curve(last["panel"], GUIDE, ends, 0.5 * last["y"] * np.sqrt(ends[-1] / ends))


def distance_axes(axes: Axes) -> None:
    log_y(axes)
    axes.set(xscale="log", xlabel="Position $k$", ylabel="RMS distance to the latent")


def falls_at_the_rate(walk_slopes: pd.Series, layer: int) -> Condition:
    text = f"layer {layer}'s log–log slope of distance against position is below −0.4"
    return under(text, walk_slopes, SLOWEST_SLOPE)


def high_low_ratios(states: Floats | None, modes: Spectrum) -> Floats:
    """‖V D^1/2 Y‖ / ‖V D^1/2 X‖ for each layer of `states` (layer, word, dimension)."""
    assert states is not None
    power = np.array([mode_power(layer, modes) for layer in states])
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(
            np.sqrt(power[:, modes.high].sum(axis=1) / power[:, modes.low].sum(axis=1))
        )


def steps_above_floor(ratios: Floats) -> int:
    """The layers before the ratio first comes within twice its minimum. A ratio that starts there
    has no decay to set apart, and all its layers count."""
    arrival = int((ratios <= 2 * np.nanmin(ratios)).argmax())
    return max(arrival - 1, 1) if arrival else len(ratios) - 1


def step_and_bound(ratios: Floats, bounds: Floats | None) -> tuple[float, float]:
    """Geometric means of the ratio's step and of its bound, over the same layers."""
    assert bounds is not None
    if not ratios[0]:  # there are no high modes
        return math.nan, math.nan
    steps = steps_above_floor(ratios)
    return (ratios[steps] / ratios[0]) ** (1 / steps), np.prod(bounds[:steps]) ** (1 / steps)


def shrinks_within_the_bound(walks: pd.DataFrame) -> list[Condition]:
    shrinks = "a layer multiplies the ratio of high to low frequencies by less than 1"
    bounded = "that factor exceeds the theorem's bound by less than 0.02"
    return [
        under(shrinks, mean_interval(walks["step"], POSITIVE), 1),
        under(bounded, walks["step"] - walks["bound"], BOUND_MARGIN),
    ]

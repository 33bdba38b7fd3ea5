"""The synthetic model's two limits: along the context (Theorem 1) and along depth (Theorem 2)."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.energy import mode_power
from attention_spectra.metrics.intervals import log_log_slope

BINS = 24


def distance_to_latent(record: Record, start: int = 0) -> tuple[Floats, Floats]:
    """Positions k ≥ `start` in log-spaced bins, and each sampled layer's RMS distance there."""
    assert record.latents is not None
    kept = record.sample_positions + 1 >= start
    positions, nodes = (
        record.sample_positions[kept] + 1,
        record.walks[0, record.sample_positions[kept]],
    )
    gaps = record.sample_states[:, kept] - record.latents[record.sample_layers][:, nodes]
    edges = np.geomspace(positions[0], positions[-1] + 1, BINS + 1)
    bins = np.digitize(positions, edges[1:-1])
    members = [bins == index for index in np.unique(bins)]
    centres = [np.exp(np.log(positions[inside]).mean()) for inside in members]
    squares = [(gaps[:, inside] ** 2).sum(axis=-1).mean(axis=-1) for inside in members]
    return np.array(centres), np.sqrt(squares).T


def context_evidence(records: Sequence[Record]) -> pd.DataFrame:
    slopes = []
    for record in records:
        positions, distances = distance_to_latent(record, start=10 * len(record.words))
        slopes.append(log_log_slope(positions, distances[0]))
    return pd.DataFrame({"walk": range(len(records)), "slope": slopes})


def context_table(records: Sequence[Record]) -> pd.DataFrame:
    positions = distance_to_latent(records[0])[0]
    distances = np.array([distance_to_latent(record)[1] for record in records])
    curves = [
        curve("distance", f"layer {layer}", positions, distances[:, index])
        for index, layer in enumerate(records[0].sample_layers)
    ]
    guide = 0.5 * distances[:, 0, -1].mean() * np.sqrt(positions[-1] / positions[[0, -1]])
    return pd.concat([*curves, curve("distance", "slope −1/2", positions[[0, -1]], guide)])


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


def _bounds(constants: pd.DataFrame) -> Floats:
    return constants.pivot(index="walk", columns="layer", values="bound").to_numpy()


def layer_evidence(
    records: Sequence[Record], modes: Spectrum, constants: pd.DataFrame
) -> pd.DataFrame:
    """For each walk, geometric means of the ratio's step and of its bound, over the same layers."""
    rows, high_modes = [], len(modes.eigenvalues[modes.high])
    for walk, (record, bounds) in enumerate(zip(records, _bounds(constants), strict=True)):
        step = bound = math.nan
        ratios = high_low_ratios(record.last_states, modes)
        if high_modes:
            steps = steps_above_floor(ratios)
            step = (ratios[steps] / ratios[0]) ** (1 / steps)
            bound = np.prod(bounds[:steps]) ** (1 / steps)
        rows.append((walk, high_modes, ratios.min(), step, bound))
    return pd.DataFrame(rows, columns=["walk", "high_modes", "floor", "step", "bound"])


def layer_table(
    by_length: Mapping[int, Sequence[Record]], modes: Spectrum, constants: pd.DataFrame
) -> pd.DataFrame:
    longest = by_length[max(by_length)]
    latent = np.array([high_low_ratios(record.latents, modes) for record in longest])
    layers, curves = np.arange(latent.shape[1]), []
    for length, records in sorted(by_length.items()):
        ratios = [high_low_ratios(record.last_states, modes) for record in records]
        curves.append(curve("ratio", f"n = {length:,}", layers, ratios))
        curves.append(level("floor", f"n = {length:,}", layers, curves[-1]["y"].min()))
    bound = np.cumprod(np.column_stack([latent[:, 0], _bounds(constants)]), axis=1)
    return pd.concat(
        [
            *curves,
            curve("ratio", "latent, n → ∞", layers, latent),
            curve("ratio", "bound", layers, bound),
        ]
    )

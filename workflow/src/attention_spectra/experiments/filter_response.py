"""Each block's gain per graph frequency, against the gain that its attention shares predict."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import mode_power


def frequencies(modes: Spectrum) -> Floats:
    """One eigenvalue for each tie, less the constant mode."""
    return np.array([modes.eigenvalues[tie].mean() for tie in modes.ties[1:]]).round(9)


def _relative(log_gains: Floats) -> Floats:
    """A block may rescale all modes alike, which filters nothing."""
    return np.asarray(log_gains - log_gains.mean(axis=-1, keepdims=True))


def measured_gains(record: Record, modes: Spectrum) -> Floats:
    """Relative log gain, as (block, frequency)."""
    power = np.array([mode_power(z, modes) for z in record.word_means[:, -1]])
    tied = np.column_stack([power[:, tie].sum(axis=1) for tie in modes.ties[1:]])
    return _relative(np.diff(np.log(tied), axis=0) / 2)


def predicted_gains(record: Record, modes: Spectrum) -> Floats:
    """The same for 1 + ρ_A + ρ_B λ, where the 1 is the residual connection."""
    assert record.attention_share is not None
    same, neighbour, _ = record.attention_share.mean(axis=1).T
    return _relative(np.log(1 + same[:, None] + neighbour[:, None] * frequencies(modes)))


def _correlation(first: Floats, second: Floats) -> float:
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float((first * second).sum() / scale) if scale else np.nan


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, modes = source.subject, source.subject.modes
    gains = {  # (placement, block, frequency)
        "model": np.array([measured_gains(record, modes) for record in subject.clean]),
        "predicted": np.array([predicted_gains(record, modes) for record in subject.clean]),
        "shuffled walk": np.array([measured_gains(record, modes) for record in subject.shuffled]),
    }
    eigenvalues, layers = frequencies(modes), np.arange(gains["model"].shape[1]) + 1
    tilt = _relative(eigenvalues) / ((_relative(eigenvalues) ** 2).sum() or 1)
    layer, eigenvalue = (grid.ravel() for grid in np.meshgrid(layers, eigenvalues, indexing="ij"))
    tables = []
    for series, gain in gains.items():
        tables += [
            curve("by frequency", series, eigenvalues, gain.mean(axis=1)),
            curve("by layer", series, layers, gain @ tilt),
        ]
        if series != "shuffled walk":
            cells = {"layer": layer, "eigenvalue": eigenvalue, "gain": gain.mean(axis=0).ravel()}
            tables.append(pd.DataFrame({"panel": "map", "series": series, **cells}))
    evidence = {}
    for prefix, series in (("", "model"), ("shuffled_", "shuffled walk")):
        pairs = list(zip(gains[series], gains["predicted"], strict=True))
        evidence[f"{prefix}correlation"] = [_correlation(*pair) for pair in pairs]
        evidence[f"{prefix}layer_correlation"] = [
            _correlation(_relative(own @ tilt), _relative(theory @ tilt)) for own, theory in pairs
        ]
        evidence[f"{prefix}strength"] = [
            (own @ tilt).sum() / (theory @ tilt).sum() for own, theory in pairs
        ]
    return pd.concat(tables), pd.DataFrame(evidence)

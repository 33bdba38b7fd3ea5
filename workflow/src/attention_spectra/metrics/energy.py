"""How the word means' power and Dirichlet energy are spread over the graph's modes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.subject import Subject

DRAWN_COMPONENTS = 5


def mode_power(means: Floats, modes: Spectrum) -> Floats:
    """‖Zᵀ D^1/2 f_i‖² for each mode, with mode 1, a common offset, set to 0.

    A missing word is put at the others' weighted mean, where it adds to no mode.
    """
    present = present_words(means)
    rows, degrees = means[present].astype(np.float64), modes.degrees[present]
    weighted = np.sqrt(degrees)[:, None] * (rows - degrees @ rows / degrees.sum())
    power = ((modes.eigenvectors[present].T @ weighted) ** 2).sum(axis=1)
    power[0] = 0
    return np.asarray(power)


def mode_energy(means: Floats, modes: Spectrum, centred: bool) -> Floats:
    """The terms of Σ W_xy ‖z_x − z_y‖² = 2 Σ (1 − λ_i) · power_i, for Z at unit norm."""
    rows = means[present_words(means)].astype(np.float64)
    norm = ((rows - centred * rows.mean(axis=0)) ** 2).sum()
    return 2 * (1 - modes.eigenvalues) * mode_power(means, modes) / (norm or np.nan)


def relative_energy(means: Floats, graph: Graph) -> float:
    """The mean squared length of an edge over that between any two words: 1 by chance."""
    present = present_words(means)
    edges = squareform(graph.adjacency[np.ix_(present, present)], checks=False)
    squares = pdist(means[present], "sqeuclidean")
    return (
        float(edges @ squares / edges.sum() / squares.mean()) if (edges * squares).any() else np.nan
    )


def power_shares(means: Floats, modes: Spectrum) -> Floats:
    power = mode_power(means, modes)
    return power / (power.sum() or np.nan)


def mean_frequency(means: Floats, modes: Spectrum) -> float:
    """The power-weighted mean of 1 − λ."""
    return float(power_shares(means, modes) @ (1 - modes.eigenvalues))


def low_share(means: Floats, modes: Spectrum) -> float:
    return float(power_shares(means, modes)[modes.low].sum())


def _shares_by_layer(records: Sequence[Record], modes: Spectrum) -> Floats:
    return np.array([[low_share(z, modes) for z in r.word_means[:, -1]] for r in records])


def energy_table(subject: Subject) -> pd.DataFrame:
    """Component k is mode k + 1. Tied components share one line, their mean."""
    modes, layers = subject.modes, np.arange(len(subject.clean[0].word_means))
    curves = []
    for panel in ("raw", "centred"):
        energy = np.array(  # (placement, layer, mode)
            [
                [mode_energy(z, modes, panel == "centred") for z in record.word_means[:, -1]]
                for record in subject.clean
            ]
        )
        for tie in (tie[tie > 0] for tie in modes.ties):
            if len(tie) and tie[0] <= DRAWN_COMPONENTS:
                name = f"component {tie[0]}" if len(tie) == 1 else f"components {tie[0]}–{tie[-1]}"
                curves.append(curve(panel, name, layers, energy[..., tie].mean(axis=-1)))
        curves.append(curve(panel, "mean over all", layers, energy[..., 1:].mean(axis=-1)))
    curves.append(curve("low share", "model", layers, _shares_by_layer(subject.clean, modes)))
    if subject.shuffled:
        control = _shares_by_layer(subject.control, modes)[:, -1]
        curves += [
            curve("low share", "shuffled walk", layers, _shares_by_layer(subject.shuffled, modes)),
            level("low share", "previous-token control", layers, control),
        ]
    even = modes.coordinates.shape[1] / (len(modes.eigenvalues) - 1)
    return pd.concat([*curves, level("low share", "null, even spread", layers, even)])


def energy_evidence(subject: Subject) -> pd.DataFrame:
    """For each placement, the changes from the embedding to the scored layer."""
    columns: dict[str, object] = {
        "placement": range(len(subject.clean)),
        "layers": len(subject.clean[0].word_means),
        "high_modes": len(subject.modes.eigenvalues[subject.modes.high]),
    }
    for prefix, records in (("", subject.clean), ("shuffled_", subject.shuffled)):
        for name, statistic in (("frequency", mean_frequency), ("low_share", low_share)):
            columns[f"{prefix}{name}_change"] = [
                statistic(late, subject.modes) - statistic(record.word_means[0, -1], subject.modes)
                for record, late in zip(records, subject.scored_means(records), strict=True)
            ] or np.nan
    return pd.DataFrame(columns)

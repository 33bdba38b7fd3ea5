"""A trace is the part of a synthetic run that the two theorems of arXiv 2507.13540 are about.

It holds how far sampled tokens are from their words' latents, and is far smaller than a record.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attention_spectra.core.arrays import Floats, Ints, load_all, save
from attention_spectra.core.record import Record

SAMPLED_POSITIONS = 1000


@dataclass(frozen=True, eq=False)
class Trace:
    words: int
    layers: Ints
    positions: Ints  # from 0
    distances: Floats  # (layer, position), from the token to its word's latent
    last_states: Floats | None = None  # (every layer, word, dimension)
    bounds: Floats | None = None  # Theorem 2's, for each layer from the first


def sampled_positions(words: int, length: int) -> Ints:
    """Log-spaced, from the end of the opening list."""
    return np.unique(np.geomspace(words, length - 1, SAMPLED_POSITIONS).astype(int))


def trace_of(record: Record) -> Trace:
    layers, positions = record.sample_layers, record.sample_positions
    latents = record.measured("latents")[layers][:, record.walks[0, positions]]
    distances = np.linalg.norm(record.sample_states - latents, axis=-1)
    return Trace(len(record.words), layers, positions, distances, record.last_states)


def _stem(name: str) -> str:
    return "trace-" + re.sub(r"\W+", "-", name)


def save_traces(folder: Path, traces: Mapping[str, Trace], replicate: int) -> None:
    for name, trace in traces.items():
        save(folder / f"{_stem(name)}.{replicate}.npz", trace)


def load_traces(folders: Iterable[Path], name: str) -> list[Trace]:
    """One for each replicate."""
    return load_all(folders, Trace, _stem(name))

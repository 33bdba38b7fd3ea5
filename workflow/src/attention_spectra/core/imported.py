"""Make records from hidden states that a user computed outside this project."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.pooling import OPENING_TOKENS, Sums, windows_of
from attention_spectra.core.record import Record
from attention_spectra.core.windows import cloud_positions, spaced_layers

BLOCKS = 4  # of a window, for the jackknife
CHUNK = 512  # tokens pooled at a time
SINK_NORM = 10  # how many times the median norm marks a token as an attention sink
SCORING = "scoring.json"  # beside the records: what `Subject` must know to choose their layer


class Replicate(NamedTuple):
    """A walk and its tokens' states, or some words and their means."""

    words: tuple[str, ...]  # the word on each node
    nodes: Ints
    states: Floats  # (layer, one for each of `nodes`, dimension)


@dataclass(frozen=True, eq=False)
class Imported:
    replicates: list[Replicate]
    walked: bool  # or else the states are means
    layer: int | None  # to be scored, if the user named one

    @property
    def shared_placement(self) -> bool:
        """True unless there are several replicates, each with the words on other nodes."""
        placements = {replicate.words for replicate in self.replicates}
        return len(placements) < max(len(self.replicates), 2)

    @property
    def description(self) -> str:
        (layers, length, width), count = self.replicates[0].states.shape, len(self.replicates)
        axes = ["1 layer" if layers == 1 else f"{layers} layers"]
        if count > 1:
            axes.append(f"{count} walks")
        axes += [f"{length} {'tokens' if self.walked else 'word means'}", f"{width} dimensions"]
        return " × ".join(axes)


def outsized_positions(states: Floats) -> Ints:
    """With no attention to go by, a sink is an opening token whose norm dwarfs the others'."""
    norms = np.linalg.norm(states[:, : 8 * OPENING_TOKENS].astype(np.float64), axis=-1)
    usual = np.median(norms, axis=1, keepdims=True)
    return np.flatnonzero((norms[:, :OPENING_TOKENS] > SINK_NORM * usual).any(axis=0))


def record_of_states(
    words: tuple[str, ...],
    walk: Ints,
    states: Floats,
    windows: Ints,
    left_out: Sequence[int] | Ints = (),
) -> Record:
    """`states` is (layer, position, dimension). The positions `left_out` are in no mean."""
    skipped = np.union1d(outsized_positions(states), left_out).astype(np.int64)
    pooling = windows_of(walk[None], windows, len(words), skipped)
    sums = Sums(pooling, len(states), states.shape[-1], np.float32)
    for start in range(0, len(walk), CHUNK):
        sums.add(states[:, start : start + CHUNK], start=start)
    layers, positions = spaced_layers(len(states) - 1), cloud_positions(windows)
    return Record(
        words,
        walk[None],
        windows,
        **sums.pooled(),
        sample_layers=layers,
        sample_positions=positions,
        sample_states=states[np.ix_(layers, positions)],
        skipped=skipped,
    )


def record_of_means(words: tuple[str, ...], nodes: Ints, means: Floats) -> Record:
    """A record with no walk and one window of unknown place. Each given word counts once."""
    (layers, _, width), nothing = means.shape, np.empty(0, dtype=np.int64)
    placed = np.full((layers, 1, len(words), width), np.nan, np.float32)
    placed[:, 0, nodes] = means
    counts, window = np.bincount(nodes, minlength=len(words))[None], np.zeros((1, 2), np.int64)
    samples = nothing, nothing, np.empty((0, 0, width), np.float32)
    return Record(words, nothing[None], window, counts, placed, *samples)


def held_out_window(window: Ints, words: int) -> Ints | None:
    """The equally long window just before this one, or None if it could not hold every word."""
    start, stop = window
    return np.array([max(2 * start - stop, 0), start]) if start >= words else None


def blocks_of_window(window: Ints) -> list[Ints]:
    """Split a window into consecutive blocks, which a jackknife leaves out in turn."""
    return np.array_split(np.arange(*window), BLOCKS)

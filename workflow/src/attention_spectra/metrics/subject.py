"""A subject's records on one graph, and the choice of the layer at which they are scored.

A subject is a language model, the synthetic model, or a file of imported states. It has a record
for each placement, which is one assignment of words to the graph's nodes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.alignment import (
    best_layer_null,
    permutation_null,
    subspace_alignment,
)
from attention_spectra.metrics.own_words import own_word_states

NO_TOKENS = "the file holds word means, and this needs the states of single tokens"


def _window_states(record: Record, field: str, window: int, target: Floats) -> Floats:
    """One window of the record's `word_means` or `own_means`, as (layer, word, dimension)."""
    if field == "own_means":
        return own_word_states(record, window, target)
    return record.measured(field)[:, window]


def layer_alignments(
    records: Sequence[Record], target: Floats, window: int = -1, field: str = "word_means"
) -> Floats:
    """The alignment of every layer in one window, as a (placement, layer) array."""
    alignments = []
    for record in records:
        layers = _window_states(record, field, window, target)
        alignments.append([subspace_alignment(means, target) for means in layers])
    return np.array(alignments)


def held_out_layers(alignments: Floats) -> Ints:
    """For each placement, the layer whose (placement, layer) `alignments` are best on the others.

    The deepest layer wins a tie, and a single placement gets the last layer.
    """
    placements, layers = alignments.shape
    if placements == 1:
        return np.array([layers - 1])
    known = np.nan_to_num(alignments)
    sum_of_others = (known.sum(axis=0) - known).round(9)
    return np.asarray(layers - 1 - sum_of_others[:, ::-1].argmax(axis=1))


def median_index(scores: Floats) -> int:
    """The index of the median score. Of two middle scores, it is that of the lower."""
    return int(np.argsort(scores, kind="stable")[(len(scores) - 1) // 2])


@dataclass(frozen=True, eq=False)
class Subject:
    """One subject's records on one graph. Each list has a record for each placement."""

    graph: Graph
    modes: Spectrum
    clean: list[Record]
    shuffled: list[Record] = field(default_factory=list)  # empty for imported states
    control: list[Record] = field(default_factory=list)
    label_nodes: bool = False  # whether figures show node names instead of the words read
    fixed_layer: int | None = None
    # Only imported states and walks from the user's file set the rest.
    shared_placement: bool = False  # whether all records have the same words on the same nodes
    held_out: list[Record] = field(default_factory=list)  # a single walk's earlier positions

    @cached_property
    def alignments(self) -> Floats:
        """The clean walks' alignments in the last window, as (placement, layer)."""
        return layer_alignments(self.clean, self.modes.coordinates)

    @cached_property
    def layers(self) -> Ints:
        """Each placement's scored layer, chosen on other data than its own where possible."""
        if self.fixed_layer is not None:
            return np.full(len(self.clean), self.fixed_layer)
        if self.searched and len(self.clean) == 1:
            other = layer_alignments(self.held_out or self.clean, self.modes.coordinates)
            return held_out_layers(np.vstack([self.alignments, other]))[:1]
        return held_out_layers(self.alignments)

    @property
    def searched(self) -> bool:
        """Whether the choice of layer can inflate the score: see `metrics.selection`."""
        return self.shared_placement and self.fixed_layer is None and self.alignments.shape[1] > 1

    @cached_property
    def scores(self) -> Floats:
        """Each placement's alignment in the last window, at its scored layer."""
        return self.alignments[np.arange(len(self.clean)), self.layers]

    @cached_property
    def single_nulls(self) -> Floats:
        """The mean and 99th percentile of each placement's score by chance, as (placement, 2)."""
        target = self.modes.coordinates
        if self.searched:
            nulls = [best_layer_null(record.word_means[:, -1], target) for record in self.clean]
        else:
            nulls = [permutation_null(means, target) for means in self.scored_means(self.clean)]
        return np.array(nulls)

    @property
    def has_tokens(self) -> bool:
        """Whether the records were pooled from a walk's tokens, unlike imported word means."""
        return bool(self.clean[0].walks.size)

    @property
    def has_own_words(self) -> bool:
        """Whether the records have own-word states, unlike release 0.1's or imported word means."""
        return all(record.own_means is not None for record in (*self.clean, *self.shuffled))

    @property
    def has_tokens_between_words(self) -> bool:
        """Whether the text had separators, or words of several tokens."""
        word_ends = [record.word_tokens for record in self.clean if record.word_tokens is not None]
        return any((np.diff(ends) > 1).any() for ends in word_ends)

    @property
    def median_placement(self) -> int:
        return median_index(self.scores)

    def labels(self, record: Record) -> tuple[str, ...]:
        """The text to show on each node in a drawing of this record."""
        return self.graph.words if self.label_nodes else record.words

    def scored_means(
        self, records: Sequence[Record], window: int = -1, field: str = "word_means"
    ) -> list[Floats]:
        """Each placement's `word_means` or `own_means` in one window, at its scored layer."""
        return [
            _window_states(record, field, window, self.modes.coordinates)[layer]
            for record, layer in zip(records, self.layers, strict=False)
        ]

    def context_alignments(self, records: Sequence[Record], field: str = "word_means") -> Floats:
        """The records' alignments at their scored layers, as (placement, window)."""
        windows = range(len(self.clean[0].windows))
        return self._by_window([self.scored_means(records, window, field) for window in windows])

    def control_alignments(self, field: str = "word_means") -> Floats:
        """The previous-token control's alignments, as (placement, window)."""
        windows = range(len(self.clean[0].windows))
        return self._by_window([self.control_means(window, field) for window in windows])

    def _by_window(self, windows: Sequence[Sequence[Floats]]) -> Floats:
        target = self.modes.coordinates
        scores = [[subspace_alignment(means, target) for means in window] for window in windows]
        return np.column_stack(scores)

    def control_means(self, window: int = -1, field: str = "word_means") -> list[Floats]:
        """The previous-token control's `word_means` or `own_means` in one window, by placement."""
        target = self.modes.coordinates
        return [_window_states(record, field, window, target)[-1] for record in self.control]

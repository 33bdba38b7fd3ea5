"""The record: what was measured on the walks of one placement of words on a graph's nodes.

A language model, the synthetic model, the controls and imported states all yield this one type, so
each metric and figure is written once. Its field names are part of the stored format.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from attention_spectra.core.arrays import Floats, Ints, load, save
from attention_spectra.core.errors import InputError, LacksMeasure
from attention_spectra.core.trial_size import MAX_LOG_PROBABILITIES

# Labels of the second axis of `block_power`, and of `theory_fit`
BLOCK_STATES = ("before", "after attention", "after the block", "predicted after attention")
PREDICTIONS = ("measured attention", "paper's attention", "no neighbours", "rewired graph")

_ATTENTION_FIELD_PREFIXES = ("attention_", "direction_", "head_", "map_", "theory_")
_BUDGET_FIELDS = ("head_gain", "theory_fit")


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """Representations of a graph's words, pooled over the walks of one word placement.

    Layer 0 is the embedding and layer l the output of block l. Positions count words, never a
    BOS token. The word axis follows the graph's nodes. A window is a range of positions over
    which states are averaged. "The paper" is arXiv 2507.13540, whose attention types are A (to
    the same word), B (to neighbouring words) and T (to the first token).
    """

    words: tuple[str, ...]
    walks: Ints  # (walk, position): node indices
    windows: Ints  # (window, 2): start and stop
    counts: Ints  # (window, word): occurrences
    word_means: Floats  # (layer, window, word, dimension); NaN where the count is 0

    # The states of some single tokens of the first walk
    sample_layers: Ints
    sample_positions: Ints
    sample_states: Floats  # (sample layer, sample position, dimension)

    # Only from the synthetic model
    last_states: Floats | None = None  # (layer, word, dimension): each word's last occurrence
    latents: Floats | None = None  # (layer, word, dimension): the limits in an infinite context

    # From a language model. Values by block or head are NaN where attention was not measured.
    attention_share: Floats | None = None  # (block, head, type): A, B, T
    attention_null: Floats | None = None  # the shares of a head that ignores the words
    neighbour_probability: Floats | None = None  # (walk, position): that a neighbour comes next
    predictions: Ints | None = None  # (walk, position): likeliest next node, -1 for other tokens
    source: dict[str, str] = field(default_factory=dict)  # device, precision, and see `require`

    # Records of release 0.1 lack all the fields below.
    skipped: Ints | None = None  # positions that are in no mean, such as an attention sink's
    own_means: Floats | None = None  # like `word_means`, with the previous word regressed out
    token_scatter: Floats | None = None  # (layer, window): RMS distance from the word's mean
    unexplained_scatter: Floats | None = None  # RMS distance from the regression on both words

    # The model's input
    texts: tuple[str, ...] | None = None  # one for each walk, without an added BOS token
    token_ids: Ints | None = None  # (walk, token), padded with -1
    word_tokens: Ints | None = None  # (walk, position): the index of each word's last token

    # On a directed graph, the share of type B in two parts
    attention_direction: Floats | None = None  # (block, head, 2): predecessors, successors
    direction_null: Floats | None = None  # the shares of a head that ignores the words

    # What each block does to the graph's modes, in the first walk's last window
    block_power: Floats | None = None  # (block, BLOCK_STATES, mode)
    theory_fit: Floats | None = None  # (block, PREDICTIONS): R² of what attention adds
    head_gain: Floats | None = None  # (block, head): change in log(low / high modes' power)
    map_fit: Floats | None = None  # (block, head): R² of the paper's mixture, word to word

    # The paper's assumptions on attention, at some positions of the first walk
    query_positions: Ints | None = None
    head_niceness: Floats | None = None  # (block, head, query): least ψ with Σ_{i≤j} a_ki ≤ ψ j/k
    head_reflection: Floats | None = None  # (block, head, query): distance to the nearest mixture

    # (walk, position, word), in half precision: the log-probability, over the whole vocabulary,
    # that each word comes next. Release 0.2 lacks it, and see `keeps_log_probabilities`.
    word_log_probabilities: Floats | None = None
    # Like `attention_null`, for a head that keeps its mass at every distance. Release 0.2 lacks it.
    attention_blind: Floats | None = None

    @property
    def compacted(self) -> bool:
        """Whether `compact` has taken the means out of the model's coordinates."""
        return self.word_means.shape[-1] < self.sample_states.shape[-1]

    @property
    def budgeted(self) -> Ints:
        """The blocks whose update could be split into attention's part and the rest."""
        after_attention = self.measured("block_power")[:, BLOCK_STATES.index("after attention")]
        return np.flatnonzero(~np.isnan(after_attention).all(axis=-1))

    def __repr__(self) -> str:
        layers, windows, words, mean_width = self.word_means.shape
        walks, length = self.walks.shape
        if self.compacted:
            means = f"compacted from {self.sample_states.shape[-1]} to {mean_width}"
        else:
            means = f"at full width, {mean_width}"
        return (
            f"<Record: {words} words, walks {walks} × {length}, layers 0–{layers - 1}, "
            f"windows {windows}; means {means} dimensions>"
        )

    def save(self, path: str | Path) -> None:
        """Write one `.npz` file, which `load_record` opens in this and every later release."""
        save(Path(path).expanduser(), self)

    def measured(self, name: str) -> np.ndarray:
        """The value of an optional field. Raises `LacksMeasure` if this record does not have it.

        A finding that raises that error is reported as not drawn, with the reason.
        """
        if not hasattr(self, name):
            names = ", ".join(each.name for each in fields(self))
            raise InputError(f"a record has no field `{name}`; its fields are {names}")
        values = getattr(self, name)
        if values is not None:
            return values
        if name.startswith(_ATTENTION_FIELD_PREFIXES):
            self.require("attention")
        if name == "word_log_probabilities" and not keeps_log_probabilities(self.walks, self.words):
            raise LacksMeasure(
                f"a record keeps `{name}` only up to {MAX_LOG_PROBABILITIES:,} numbers (walks × "
                "length × words): use fewer or shorter walks"
            )
        if name in _BUDGET_FIELDS:
            self.require("budget")
        raise LacksMeasure(
            f"these records lack `{name}`. If an earlier release measured them, set "
            "`probe.adopt` to false to measure afresh"
        )

    def require(self, *needs: str) -> str:
        """Raise `LacksMeasure` if the model's architecture rules out one of these measurements.

        A need is `attention`, `budget` (attention's part in a block's update) or `ablation`.
        Returns a note if only some blocks allow them, and otherwise "". The probe stores these
        reasons and notes in `source`, as `no_<need>` and `some_<need>`.
        """
        for need in needs:
            if reason := self.source.get(f"no_{need}"):
                raise LacksMeasure(reason)
        notes = [self.source.get(f"some_{need}") for need in needs]
        return " ".join(note for note in notes if note)

    def compact(self) -> "Record":
        """The same record with each layer's and window's means in a basis of their span.

        That keeps the inner products between words, which is all that the metrics need, and takes
        only as many dimensions as there are words. Means of different layers or windows no longer
        share a basis.
        """
        own_means = None if self.own_means is None else _in_basis_of_span(self.own_means)
        return replace(self, word_means=_in_basis_of_span(self.word_means), own_means=own_means)


def keeps_log_probabilities(walks: Ints, words: Sequence[str]) -> bool:
    """Whether the record of these walks has room for `word_log_probabilities`."""
    return walks.size * len(words) <= MAX_LOG_PROBABILITIES


def load_record(path: str | Path) -> Record:
    """Read a record from a file that `Record.save` or the pipeline wrote, in any release.

    Example:
        >>> graph = load_graph("ring-6")
        >>> simulate(graph, random_walk(graph, 100, seed=0)).save("walk.npz")
        >>> load_record("walk.npz").walks.shape  # (walk, position)
        (1, 100)
    """
    try:
        return load(Path(path).expanduser(), Record)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path} cannot be opened ({error.strerror}): check the path") from None
    except (BadZipFile, EOFError, KeyError, TypeError, ValueError):
        raise InputError(f"{path} holds no record: give a file that `record.save` wrote") from None


def _in_basis_of_span(means: Floats) -> Floats:
    """The coordinates of each (word, dimension) matrix in an orthonormal basis of its rows."""
    *_, words, dimensions = means.shape
    if dimensions <= words:
        return means
    coordinates = np.empty((*means.shape[:-1], words), dtype=np.float32)
    for layer, windows in enumerate(means):
        filled = np.nan_to_num(windows).astype(np.float64)
        coordinates[layer] = np.asarray(np.linalg.qr(filled.mT, mode="r")).mT
    coordinates[np.isnan(means[..., 0])] = np.nan
    return coordinates

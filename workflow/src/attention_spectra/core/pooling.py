"""Average tokens' hidden states by word, over windows of positions in a walk.

States are summed as they are computed, so a whole walk's states are never in memory. The sums give
a record's word means, own-word states and scatter.

A state that merely contains the previous word averages, over a word's occurrences, to the mean of
its neighbours. So states are also regressed on the current and the previous word. The current
word's coefficients are its *own-word* state, which such an echo of the previous word cannot affect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csc_array

from attention_spectra.core.arrays import Floats, Ints

OPENING_TOKENS = 8  # an attention sink is looked for among this many first tokens


class Regression(NamedTuple):
    """What a regression of states on the current and the previous word needs from the walks.

    `inverse` is the pseudo-inverse of the normal matrix once the previous word is eliminated. It
    leaves out what could belong to either word: a common offset, and on a bipartite graph the
    difference between its two sides.
    """

    previous_weights: Floats  # (previous word,): one over its count
    pair_shares: Floats  # (current word, previous word): the share of the previous word's count
    inverse: Floats  # (word, word)


@dataclass(frozen=True, eq=False)
class Window:
    """The tokens that one window averages, with the word at each and the word before it.

    A walk's first token has no previous word, and gets the extra index `words` instead.
    """

    words: int  # the number of words in the graph
    positions: Ints
    current: Ints  # (walk, position): word indices
    previous: Ints  # (walk, position): word indices

    @cached_property
    def counts(self) -> Ints:
        """How often each word occurs in the window, over all walks."""
        return np.bincount(self.current.ravel(), minlength=self.words)

    @cached_property
    def regression(self) -> Regression:
        pair_counts = np.zeros((self.words, self.words + 1))
        np.add.at(pair_counts, (self.current, self.previous), 1)
        previous_weights = 1 / np.maximum(pair_counts.sum(axis=0), 1)
        pair_shares = pair_counts * previous_weights
        normal = (np.diag(self.counts) - pair_shares @ pair_counts.T).round(12)
        inverse = np.linalg.pinv(normal, 1e-9, hermitian=True)
        return Regression(previous_weights, pair_shares, inverse)


def windows_of(
    walks: Ints, bounds: Ints, words: int, skipped: Sequence[int] | Ints = ()
) -> list[Window]:
    """A `Window` for each (start, stop) pair in `bounds`, without the `skipped` positions."""
    windows = []
    for start, stop in bounds:
        positions = np.arange(start, stop)
        positions = positions[~np.isin(positions, skipped)]
        previous = np.where(positions > 0, walks[:, positions - 1], words)
        windows.append(Window(words, positions, walks[:, positions], previous))
    return windows


class Sums:
    """Running sums of states by current and by previous word, and of their squared norms.

    Call `add` with each stretch of each walk, and then `pooled` once.
    """

    def __init__(
        self, windows: Sequence[Window], layers: int, width: int, dtype: DTypeLike
    ) -> None:
        words = windows[0].words
        self.windows = windows
        self.current = np.zeros((layers, len(windows), words, width), dtype)
        self.previous = np.zeros((layers, len(windows), words + 1, width), dtype)
        self.squares = np.zeros((layers, len(windows)))

    def add(self, states: Sequence[Floats] | Floats, walk: int = 0, start: int = 0) -> None:
        """Add each layer's (token, dimension) states, which begin at position `start` of a walk."""
        stop = start + len(states[0])
        for index, window in enumerate(self.windows):
            first, last = np.searchsorted(window.positions, [start, stop])
            if first == last:
                continue
            rows = window.positions[first:last] - start
            tokens = np.stack([layer[rows] for layer in states], axis=1)
            _add_by_word(self.current[:, index], tokens, window.current[walk, first:last])
            _add_by_word(self.previous[:, index], tokens, window.previous[walk, first:last])
            self.squares[:, index] += _squared_norms(tokens).sum(axis=0)

    def pooled(self) -> dict[str, Any]:
        """The counts, means and scatter, by the names of their fields in a `Record`.

        The means overwrite the sums, because on a large graph these take gigabytes.
        """
        token_scatter = np.empty(self.squares.shape)
        unexplained_scatter = np.empty(self.squares.shape)
        for index, window in enumerate(self.windows):
            current = self.current[:, index].astype(float)
            previous = self.previous[:, index].astype(float)
            squares = self.squares[:, index]
            means, token_scatter[:, index] = _word_means(window, current, squares)
            self.current[:, index] = means
            means, unexplained_scatter[:, index] = _own_means(window, current, previous, squares)
            self.previous[:, index, :-1] = means
        return {
            "counts": np.stack([window.counts for window in self.windows]),
            "word_means": self.current,
            "own_means": self.previous[:, :, :-1],
            "token_scatter": token_scatter,
            "unexplained_scatter": unexplained_scatter,
        }


def _add_by_word(sums: Floats, tokens: Floats, token_words: Ints) -> None:
    """Add `tokens` (token, layer, dimension) to their words' `sums` (layer, word, dimension)."""
    count, layers, width = tokens.shape
    ones = np.ones(count, sums.dtype)
    one_hot = csc_array((ones, token_words, np.arange(count + 1)), shape=(sums.shape[1], count))
    by_word = one_hot @ tokens.reshape(count, -1)
    sums += by_word.reshape(-1, layers, width).swapaxes(0, 1)


def _word_means(window: Window, current: Floats, squares: Floats) -> tuple[Floats, Floats]:
    """From one window's sums: each word's mean state, and each layer's scatter about the means."""
    counts = window.counts
    residual = squares - _squared_norms(current) @ (1 / np.maximum(counts, 1))
    scatter = _scatter(residual, counts.sum() - (counts > 0).sum())
    return current / np.where(counts > 0, counts, np.nan)[:, None], scatter


def _own_means(
    window: Window, current: Floats, previous: Floats, squares: Floats
) -> tuple[Floats, Floats]:
    """From one window's sums: the own-word states, and each layer's scatter about the regression.

    A word's state is NaN if the regression cannot tell that word from the one before it.
    """
    previous_weights, pair_shares, inverse = window.regression
    without_previous = current - pair_shares @ previous
    own_means = inverse @ without_previous
    explained_by_previous = _squared_norms(previous) @ previous_weights
    explained_by_current = np.einsum("lwd,lwd->l", own_means, without_previous)
    residual = squares - (explained_by_previous + explained_by_current)
    parameters = pair_shares.any(axis=0).sum() + np.linalg.matrix_rank(inverse, hermitian=True)
    own_means[:, inverse.diagonal() < 1e-9] = np.nan
    return own_means, _scatter(residual, window.counts.sum() - parameters)


def _squared_norms(states: Floats) -> Floats:
    return np.asarray(np.einsum("...d,...d->...", states, states), dtype=float)


def _scatter(sum_of_squares: Floats, degrees_of_freedom: int) -> Floats:
    """The root mean square of the residuals, or NaN if the fit leaves no degree of freedom."""
    if degrees_of_freedom == 0:
        return np.full_like(sum_of_squares, np.nan)
    return np.asarray(np.sqrt(np.maximum(sum_of_squares, 0) / degrees_of_freedom))

"""Check a user's walks and windows, and choose the tokens whose states a record keeps.

A window is a range [start, stop) of a walk's positions, over which states are averaged by word.
A record also keeps the states of some single tokens, which a figure draws as point clouds.
"""

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Ints
from attention_spectra.core.errors import InputError

PAPER_WINDOW = 200  # the width of a window in arXiv 2507.13540
CLOUD_LAYERS = 4
CLOUD_WINDOWS = 3


def as_walks(walk: ArrayLike, words: int) -> Ints:
    """Check one walk, or several of one length, and return them as a (walk, position) array."""
    try:
        walks = np.atleast_2d(np.asarray(walk))
    except ValueError:
        raise InputError("walk: several walks must all have the same length") from None
    if walks.ndim != 2 or walks.size == 0 or not np.issubdtype(walks.dtype, np.integer):
        raise InputError("walk: give a non-empty list of word indices, or a list of such lists")
    if walks.min() < 0 or walks.max() >= words:
        raise InputError(f"walk: word indices must lie between 0 and {words - 1}")
    return walks.astype(np.int64, copy=False)


def as_windows(windows: ArrayLike, length: int) -> Ints:
    """Check (start, stop) pairs against a walk's length, and return them as (window, 2)."""
    bounds = np.atleast_2d(np.asarray(windows))
    if (
        bounds.shape[1:] != (2,)
        or not np.issubdtype(bounds.dtype, np.integer)
        or not all(0 <= start < stop <= length for start, stop in bounds)
    ):
        raise InputError(f"windows: give (start, stop) pairs with 0 ≤ start < stop ≤ {length}")
    return bounds


def spaced_layers(blocks: int, count: int = CLOUD_LAYERS) -> Ints:
    """Up to `count` evenly spaced layers from the first block to the last."""
    return np.unique(np.linspace(min(1, blocks), blocks, count).round().astype(np.int64))


def cloud_windows(windows: Ints) -> Ints:
    """The windows that are drawn as point clouds: an early, a middle and the last one.

    The first two are passed over if there are more, since they hold few tokens of each word.
    """
    last = len(windows) - 1
    indices = np.linspace(min(2, last), last, CLOUD_WINDOWS).round().astype(int)
    return windows[np.unique(indices)]


def cloud_positions(windows: Ints, per_window: int = PAPER_WINDOW) -> Ints:
    """The positions that are drawn as point clouds: the last `per_window` of each cloud window."""
    spans = [
        np.arange(max(start, stop - per_window), stop) for start, stop in cloud_windows(windows)
    ]
    return np.unique(np.concatenate(spans))

"""Own-word states, and whether a walk determines them.

A word's own-word state is its coefficient when token states are regressed on the current word and
the previous word. The regression can compare two words only if a chain of shared previous words
links them. The words so fall into classes, and a class's mean state cannot be estimated: it could
belong to the words themselves or to the words before them. A short window has many small classes,
and on a one-way ring every word is a class of its own.

If those class means hold much of the layout that the theory predicts, an alignment reflects the
walk more than the model. Such a window gets no own-word states here, and so no score.
"""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.pooling import Window, windows_of
from attention_spectra.core.record import Record

MOST_LOST = 0.25  # the share of the predicted layout that may be beyond the regression's reach


def word_classes(current: Ints, previous: Ints, words: int) -> Ints:
    """Label each word so that words which follow the same word share a label.

    A word that never occurs in `current` is alone in its class. `previous` may hold the index
    `words`, which stands for the start of a walk.
    """
    size = 2 * words + 1  # a vertex for each current word, then one for each previous word
    pairs = coo_array((np.ones(current.size), (current, words + previous)), shape=(size, size))
    return np.asarray(connected_components(pairs, directed=False)[1][:words])


def share_between_classes(layout: Floats, classes: Ints) -> float:
    """The share of the variance of `layout` (word, coordinate) that lies in its class means."""
    coordinates = pd.DataFrame(layout)
    class_means = coordinates.groupby(classes).transform("mean")
    return float(class_means.var().sum() / (coordinates.var().sum() or 1))


def pooled_tokens(record: Record, window: int) -> Window:
    """The tokens over which one of the record's windows was averaged."""
    skipped = () if record.skipped is None else record.skipped
    return windows_of(record.walks, record.windows[[window]], len(record.words), skipped)[0]


def lost_share(record: Record, window: int, target: Floats) -> float:
    """The share of the predicted layout `target` that a window's regression cannot estimate."""
    tokens = pooled_tokens(record, window)
    classes = word_classes(tokens.current.ravel(), tokens.previous.ravel(), tokens.words)
    return share_between_classes(target, classes)


def is_determined(record: Record, window: int, target: Floats) -> bool:
    """Whether a window determines enough of the own-word states for them to be scored."""
    # Symmetric graphs can lose exactly the limit, and rounding must not decide those cases.
    return round(lost_share(record, window, target), 9) <= MOST_LOST


def own_word_states(record: Record, window: int, target: Floats) -> Floats:
    """A window's (layer, word, dimension) own-word states, all NaN if it cannot determine them."""
    states = record.measured("own_means")[:, window]
    return states if is_determined(record, window, target) else np.full_like(states, np.nan)


def undetermined_note(scores: pd.Series) -> str:
    """A sentence for a verdict's note if some replicates' own-word `scores` are missing."""
    missing = scores.isna().sum()
    if not missing:
        return ""
    return (
        f"In {missing} of {len(scores)} replicates, the last window has too few different pairs of "
        "words to determine own-word states: use a longer walk or a wider window."
    )

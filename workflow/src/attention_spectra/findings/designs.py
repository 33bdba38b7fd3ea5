"""A finding's *design*: the walks that a model is to read, and how the model is changed meanwhile.

A finding with a function `design(graph, placement, rng, settings)` returns `Walks` for each of its
conditions. This module checks those, and turns them into the trials that the probe reads.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.errors import InputError
from attention_spectra.core.interventions import Intervention, as_intervention
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import as_walks, as_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE, configured_windows, placed_words


@dataclass(frozen=True, eq=False)
class Walks:
    """One condition of a design, for one placement of words on nodes. It yields one record.

    Attributes:
        walks: Node indices, or several such lists of one length. They need not follow the edges.
        windows: The (start, stop) positions over which states are averaged. By default those of
            the study, which are log-spaced.
        intervention: How the model is changed while it reads them: one, or a list of several.
        words: The word on each node, if not the placement's: `settings["words"]` in any order.
        token_positions: Where the record keeps the first walk's single states, at every layer.
    """

    walks: ArrayLike
    windows: ArrayLike | None = None
    intervention: Intervention | Sequence[Intervention] | None = None
    words: Sequence[str] | None = None
    token_positions: ArrayLike | None = None


Conditions = Mapping[str, Walks]
Design = Callable[[Graph, int, np.random.Generator, Mapping[str, Any]], Conditions]


def designed_trials(
    design: Design, graph: Graph, placement: int, settings: Mapping[str, Any]
) -> list[Trial]:
    """Call a design for one placement, and return a trial for each of its conditions.

    `settings` has the `seed` and the `words`, and may have the `intact` source that it builds on.
    """
    seed = settings["seed"]
    rng = np.random.default_rng(derive_seed(seed, "design", graph.fingerprint, placement))
    conditions = design(graph, placement, rng, settings)
    if not isinstance(conditions, Mapping) or not all(
        isinstance(walks, Walks) for walks in conditions.values()
    ):
        raise InputError('`design` must return a dict such as {"my condition": Walks(walk)}')
    if "intact" in settings:  # a user's file of walks may have placed the words
        words = settings["intact"].subject.clean[placement].words
    else:
        words = placed_words(graph, settings["words"], placement, seed)
    trials = []
    for condition, walks in conditions.items():
        check_condition_name(condition)
        try:
            trials.append(_trial(condition, placement, words, walks, graph, settings))
        except InputError as error:
            raise InputError(f"condition `{condition}`: {error}") from None
    return trials


def check_condition_name(name: object) -> None:
    """A condition's name becomes part of a file's name."""
    if not (isinstance(name, str) and re.fullmatch(r"[^./\\*?\[\]][^/\\*?\[\]]{0,59}", name)):
        raise InputError(
            f"{name!r} cannot name a condition: give text of up to 60 characters, without "
            "/ \\ * ? [ ] or a leading dot"
        )


def _trial(
    condition: str,
    placement: int,
    words: tuple[str, ...],
    asked: Walks,
    graph: Graph,
    settings: Mapping[str, Any],
) -> Trial:
    walks = as_walks(asked.walks, len(graph.words))
    length = walks.shape[1]
    if asked.windows is None:
        windows = configured_windows(graph, length, settings)
    else:
        windows = as_windows(asked.windows, length)
    trial = Trial(condition, placement, words, walks, windows, NO_SAMPLE)
    if asked.intervention is not None:
        trial = replace(trial, intervention=as_intervention(asked.intervention))
    if asked.words is not None:
        usable = set(asked.words) & {*settings["words"], *settings.get("spare_words", ())}
        if not len(usable) == len(asked.words) == len(words):
            raise InputError('words: give each node one of settings["words"], in any order')
        trial = replace(trial, words=tuple(asked.words))
    if asked.token_positions is not None:
        positions = np.asarray(asked.token_positions).ravel()
        if not np.isin(positions, np.arange(length)).all():
            raise InputError(f"token_positions: give whole numbers from 0 to {length - 1}")
        trial = replace(trial, sample_positions=positions.astype(np.int64), sample_every_layer=True)
    return trial

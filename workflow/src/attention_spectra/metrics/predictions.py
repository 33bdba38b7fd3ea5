"""Scores a model's next-word predictions: accuracy, KL divergence, and errors on a noisy walk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import rel_entr, softmax

from attention_spectra.core.arrays import Bools, Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph

ERROR_WINDOW = 500  # the paper counts errors over this many steps


def _off_graph(graph: Graph, current: Ints, following: Ints) -> Bools:
    return np.asarray((following < 0) | ~graph.steps[current, following])


class Errors(NamedTuple):
    """For each step of a walk after its opening list, whether it left the graph's edges."""

    of_input: Bools  # the step that the walk took
    of_prediction: Bools  # the step to the model's likeliest next token


def transition_errors(graph: Graph, record: Record) -> Errors:
    """Where the record's first walk, and where the model's predictions, leave the graph."""
    walk = record.walks[0, len(graph.words) :]
    predicted = record.measured("predictions")[0, len(graph.words) :]
    return Errors(
        _off_graph(graph, walk[:-1], walk[1:]), _off_graph(graph, walk[:-1], predicted[:-1])
    )


def error_window(graph: Graph, record: Record) -> int:
    """The number of steps over which errors are counted: 500, or half of a shorter walk."""
    return min(ERROR_WINDOW, (record.walks.shape[1] - len(graph.words)) // 2)


def window_accuracy(record: Record) -> Floats:
    """The mean probability on the current word's neighbours, in each window."""
    probability = record.measured("neighbour_probability")
    return np.array([probability[:, start:stop].mean() for start, stop in record.windows])


def next_node_probabilities(graph: Graph, walk: Ints) -> Floats:
    """The true (position, node) probabilities of each position's next step."""
    rows = graph.transitions[walk]
    if graph.kind == "non-backtracking":
        onward = rows.copy()
        onward[np.arange(1, len(walk)), walk[:-1]] = 0
        can_go_on = onward.any(axis=1)  # at a dead end, the walk turns back
        rows[can_go_on] = onward[can_go_on] / onward[can_go_on].sum(axis=1, keepdims=True)
    return rows


def window_kl(record: Record, graph: Graph, window: int) -> float:
    """KL(true next step ‖ prediction) in nats, as a mean over one window's positions.

    The prediction is the record's, scaled to sum to 1 over the graph's words.
    """
    start, stop = record.windows[window]
    earlier = max(start - 1, 0)  # a non-backtracking walk remembers one step
    divergences = []
    for walk, logs in zip(record.walks, record.measured("word_log_probabilities"), strict=True):
        true = next_node_probabilities(graph, walk[earlier:stop])[start - earlier :]
        predicted = softmax(logs[start:stop].astype(np.float64), axis=1)
        divergences.append(rel_entr(true, predicted).sum(axis=1))
    return float(np.mean(divergences))


def chance_accuracy(graph: Graph) -> float:
    """The accuracy of a guess that is spread evenly over the graph's words."""
    return float(graph.degrees @ graph.steps.mean(axis=1) / graph.degrees.sum())


def denoising_evidence(
    graph: Graph,
    noisy: Sequence[Record],
    bigram: Sequence[Record] = (),
    clean: Sequence[Record] = (),
) -> pd.DataFrame:
    """Each placement's errors at the end of its noisy walk: the input's and the model's.

    `bigram` has the bigram counter's records of the same walks, and `clean` the model's records of
    clean walks. Without them, their columns are NaN.
    """
    width = error_window(graph, noisy[0])

    def prediction_errors(records: Sequence[Record]) -> list[int]:
        errors = [transition_errors(graph, record).of_prediction for record in records]
        return [int(steps[-width:].sum()) for steps in errors]

    input_errors = [transition_errors(graph, record).of_input for record in noisy]
    return pd.DataFrame(
        {
            "placement": range(len(noisy)),
            "window": width,
            "input_errors": [int(steps[-width:].sum()) for steps in input_errors],
            "model_errors": prediction_errors(noisy),
            "bigram_errors": prediction_errors(bigram) or np.nan,
            "clean_errors": prediction_errors(clean) or np.nan,
        }
    )

"""What a model predicts: its errors on a noisy walk, and its probability on neighbours."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Bools, Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.subject import Subject

ERROR_WINDOW = 500
POINTS = 100


def _off_graph(graph: Graph, current: Ints, following: Ints) -> Bools:
    return np.asarray((following < 0) | (graph.adjacency[current, following] == 0))


def transition_errors(graph: Graph, record: Record) -> tuple[Bools, Bools]:
    """For each step after the opening list: did the input, and the prediction, leave the graph?"""
    assert record.predictions is not None
    walk, predicted = (row[0, len(graph.words) :] for row in (record.walks, record.predictions))
    return _off_graph(graph, walk[:-1], walk[1:]), _off_graph(graph, walk[:-1], predicted[:-1])


def error_window(graph: Graph, record: Record) -> int:
    """The paper's 500 steps, or half of a shorter walk."""
    return min(ERROR_WINDOW, (record.walks.shape[1] - len(graph.words)) // 2)


def window_accuracy(record: Record) -> Floats:
    """The mean probability on the current word's neighbours, in each window."""
    assert record.neighbour_probability is not None
    return np.array([record.neighbour_probability[:, a:b].mean() for a, b in record.windows])


def chance_accuracy(graph: Graph) -> float:
    """Of a guess spread evenly over the graph's words."""
    return float(graph.degrees @ (graph.adjacency > 0).mean(axis=1) / graph.degrees.sum())


def denoising_evidence(
    graph: Graph, noisy: Sequence[Record], bigram: Sequence[Record] = ()
) -> pd.DataFrame:
    width = error_window(graph, noisy[0])

    def last(records: Sequence[Record], side: int) -> list[int]:
        return [int(transition_errors(graph, record)[side][-width:].sum()) for record in records]

    return pd.DataFrame(
        {
            "placement": range(len(noisy)),
            "window": width,
            "input_errors": last(noisy, 0),
            "model_errors": last(noisy, 1),
            "bigram_errors": last(bigram, 1) or np.nan,
        }
    )


def noise_table(
    subject: Subject, noisy: Sequence[Record], bigram: Sequence[Record]
) -> pd.DataFrame:
    graph, width = subject.graph, error_window(subject.graph, noisy[0])
    steps = noisy[0].walks.shape[1] - len(graph.words) - 1
    ends = np.unique(np.linspace(width, steps, POINTS).round().astype(int))
    curves = []
    for series, records, side in (
        ("input", noisy, 0),
        ("model", noisy, 1),
        ("bigram counter", bigram, 1),
    ):
        totals = [np.cumsum([0, *transition_errors(graph, record)[side]]) for record in records]
        counts = [total[ends] - total[ends - width] for total in totals]
        curves.append(
            curve("errors", series, ends + len(graph.words) + 1, counts).assign(window=width)
        )
    stops = subject.clean[0].windows[:, 1]
    readers = {
        "model": subject.clean,
        "shuffled walk": subject.shuffled,
        "bigram counter": subject.control,
    }
    for series, records in readers.items():
        curves.append(curve("accuracy", series, stops, [window_accuracy(r) for r in records]))
    return pd.concat([*curves, level("accuracy", "null, any word", stops, chance_accuracy(graph))])

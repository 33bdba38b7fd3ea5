"""The curves of arXiv 2501.00070: energy, accuracy and alignment against context length."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.energy import relative_energy


def seen_once(words: int, length: Ints) -> Floats:
    """The chance that a given word is among `length` uniform draws."""
    return 1 - (1 - 1 / words) ** length


def seen_twice(words: int, length: Ints) -> Floats:
    return seen_once(words, length) - length / words * (1 - 1 / words) ** (length - 1.0)


def rule_accuracy(record: Record, pairs: bool) -> list[float]:
    """In each window. With pairs, only a pair's first word is followed by a neighbour."""
    assert record.neighbour_probability is not None
    return [
        float(record.neighbour_probability[:, a + (pairs and a % 2) : b : 1 + pairs].mean())
        for a, b in record.windows
    ]


def measure(sources: list[Source], settings: Settings) -> Findings:
    curves, evidence = [], []
    for source, pairs in zip(sources, settings["pairs"], strict=True):
        subject, words = source.subject, len(source.graph.words)
        stops = subject.clean[0].windows[:, 1]
        means = [r.word_means[k] for r, k in zip(subject.clean, subject.layers, strict=True)]
        energy = np.array([[relative_energy(z, source.graph) for z in own] for own in means])
        alignment = np.array([source.alignments(list(own)) for own in means])
        accuracy = np.array([rule_accuracy(record, pairs) for record in subject.clean])
        # Early windows miss words, which raises the null, so each window has its own.
        nulls = np.array([source.null([own[w] for own in means]) for w in range(len(stops))])
        control = [source.alignments(list(record.word_means[-1])) for record in source.controls()]
        drawn = [
            curve("energy", "model", stops, energy),
            level("energy", "null, permuted words", stops, 1),
            curve("accuracy", "model", stops, accuracy),
            curve("accuracy", "seen once", stops, seen_once(words, stops)),
            curve("accuracy", "seen twice", stops, seen_twice(words, stops)),
            curve("alignment", "model", stops, alignment),
            curve("alignment", "previous-token control", stops, control),
            curve("alignment", "null, 99th percentile", stops, nulls[:, 1]),
        ]
        curves.append(pd.concat(drawn).assign(graph=source.graph_name + " (pairs)" * pairs))
        columns = {
            "graph": source.graph_name,
            "alignment": alignment[:, -1],
            "energy": energy[:, -1],
            "accuracy_gain": accuracy[:, -1] - accuracy[:, 0],
            "null_mean": nulls[-1, 0],
            "null_99": nulls[-1, 1],
        }
        evidence.append(pd.DataFrame(columns))
    return pd.concat(curves), pd.concat(evidence)

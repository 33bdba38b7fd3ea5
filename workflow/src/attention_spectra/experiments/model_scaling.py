"""Alignment, accuracy and denoising against model size, at one context length."""

from dataclasses import replace

import numpy as np
import pandas as pd

from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.predictions import chance_accuracy, denoising_evidence

MEASURES = ("alignment", "accuracy", "excess_errors")


def _beginning(record: Record, length: int) -> Record:
    assert record.predictions is not None
    return replace(
        record, walks=record.walks[:, :length], predictions=record.predictions[:, :length]
    )


def _outcomes(source: Source, start: int, stop: int) -> pd.DataFrame:
    """Predictions are kept for every position, and means only for windows, between which
    alignment is interpolated in log context.
    """
    subject = source.subject
    stops = subject.clean[0].windows[:, 1]
    by_window = [
        source.alignments(subject.scored_means(subject.clean, w)) for w in range(len(stops))
    ]
    errors = denoising_evidence(
        source.graph, [_beginning(r, stop) for r in source.records("noisy")]
    )
    probability = np.array([record.neighbour_probability for record in subject.clean])
    return pd.DataFrame(
        {
            "model": source.model,
            "parameters": source.parameters,
            "placement": range(len(subject.clean)),
            "context": stop,
            "alignment": [
                np.interp(np.log(stop), np.log(stops), own) for own in np.transpose(by_window)
            ],
            "accuracy": probability[..., start:stop].mean(axis=(1, 2)),
            "excess_errors": errors["model_errors"] - errors["input_errors"],
        }
    )


def measure(sources: list[Source], _settings: Settings) -> Findings:
    shortest = min(sources, key=lambda source: source.subject.clean[0].walks.shape[1])
    start, stop = shortest.subject.clean[0].windows[-1]
    outcomes = [_outcomes(s, start, stop) for s in sorted(sources, key=lambda s: s.parameters)]
    curves = [
        curve(name, own["model"][0], own["parameters"][:1], own[[name]]).assign(context=stop)
        for own in outcomes
        for name in MEASURES
    ]
    sizes = [source.parameters for source in sources]
    null_99 = shortest.null(shortest.subject.scored_means(shortest.subject.clean))[1]
    nulls = (null_99, chance_accuracy(shortest.graph), 0)
    curves += [level(name, "null", sizes, null) for name, null in zip(MEASURES, nulls, strict=True)]
    return pd.concat(curves), pd.concat(outcomes)

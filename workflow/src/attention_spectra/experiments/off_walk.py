"""How much geometry is left where the previous token says nothing about the graph."""

import numpy as np
import pandas as pd

from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.subject import layer_alignments

WINDOWS = {"on the walk": 0, "off the walk": 1}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, controls, curves = source.subject, source.controls(), []
    layers = np.arange(subject.alignments.shape[1])
    for panel, window in WINDOWS.items():
        control = layer_alignments(controls, source.target, window)[:, -1]
        null_mean, null_99 = source.null(subject.scored_means(subject.clean, window))
        curves += [
            curve(panel, "model", layers, layer_alignments(subject.clean, source.target, window)),
            curve(
                panel,
                "shuffled walk",
                layers,
                layer_alignments(subject.shuffled, source.target, window),
            ),
            level(panel, "previous-token control", layers, control),
            level(panel, "null, 99th percentile", layers, null_99),
            level(panel, "null, mean", layers, null_mean),
        ]
    evidence = {  # the scored layers and the last `control` and nulls are those off the walk
        "layer": subject.layers,
        "alignment": subject.scores,
        "on_walk": source.alignments(subject.scored_means(subject.clean, 0)),
        "shuffled": source.alignments(subject.scored_means(subject.shuffled)),
        "control": control,
        "null_mean": null_mean,
        "null_99": null_99,
    }
    return pd.concat(curves), pd.DataFrame(evidence)

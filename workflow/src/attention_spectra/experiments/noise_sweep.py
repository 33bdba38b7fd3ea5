"""Where the geometry breaks as more of the walk's steps jump at random."""

import numpy as np
import pandas as pd

from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.predictions import chance_accuracy, window_accuracy
from attention_spectra.metrics.subject import Subject


def measure(sources: list[Source], settings: Settings) -> Findings:
    """The layers are scored at the lowest noise, and kept."""
    (source,) = sources
    levels = settings["levels"]
    model = [source.records(f"noise-{noise}") for noise in levels]
    control = [source.controls(f"noise-{noise}") for noise in levels]
    subject = Subject(source.graph, source.subject.modes, model[0])
    alignment = np.column_stack([source.alignments(subject.scored_means(rs)) for rs in model])
    copied = np.column_stack(
        [source.alignments([r.word_means[-1, -1] for r in rs]) for rs in control]
    )
    null_mean, null_99 = source.null(subject.scored_means(model[0]))
    curves = [
        curve("alignment", "model", levels, alignment),
        curve("alignment", "previous-token control", levels, copied),
        level("alignment", "null, 99th percentile", levels, null_99),
        level("alignment", "null, mean", levels, null_mean),
    ]
    for series, sweep in (("model", model), ("bigram counter", control)):
        accuracy = [[window_accuracy(record)[-1] for record in records] for records in sweep]
        curves.append(curve("accuracy", series, levels, np.transpose(accuracy)))
    curves.append(level("accuracy", "null, any word", levels, chance_accuracy(source.graph)))
    evidence = pd.DataFrame(
        {"noise": np.tile(levels, len(alignment)), "alignment": alignment.ravel()}
    )
    return pd.concat(curves), evidence.assign(null_mean=null_mean, null_99=null_99)

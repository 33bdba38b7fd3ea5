"""Reads a trial with a loaded model."""

from dataclasses import replace
from typing import Any

import numpy as np

from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.probe import probe


def probe_trial(
    model: Any, tokenizer: Any, graph: Graph, trial: Trial, blocks: int, batch_size: int | None
) -> Record:
    return probe(
        model,
        replace(graph, words=trial.words),
        trial.walks,
        tokenizer=tokenizer,
        windows=trial.windows,
        sample_layers=np.arange(blocks + 1) if trial.sample_every_layer else None,
        sample_positions=trial.sample_positions,
        batch_size=batch_size,
        progress=False,
    ).compact()

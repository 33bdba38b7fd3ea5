"""The synthetic model's runs in the random-walk study."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.graphs.walks import random_walk
from attention_spectra.synthetic.constants import attention_constants, layer_bounds
from attention_spectra.synthetic.model import simulate
from attention_spectra.synthetic.settings import layer_weights, long_lengths

Settings = Mapping[str, Any]
SAMPLED_POSITIONS = 1000
LONGEST_MEASURED_MAP = 20_000  # ψ needs a table of positions by words


def _architecture(settings: Settings) -> dict[str, Any]:
    return {name: settings[name] for name in ("dimension", "weights", "activation", "residual")}


def simulate_trial(graph: Graph, trial: Trial, settings: Settings) -> Record:
    """The model is told its neighbours rather than learning them. So on a shuffled walk, where
    any word follows any other, it is told that all words are neighbours."""
    told = 1 - np.eye(len(graph.words)) if trial.condition == "shuffled" else graph.adjacency
    return simulate(
        Graph(trial.words, told),
        trial.walks,
        layers=settings["layers"],
        seed=derive_seed(settings["seed"], "embeddings", graph.fingerprint, trial.placement),
        windows=trial.windows,
        sample_positions=trial.sample_positions,
        **_architecture(settings),
    )


def long_runs(graph: Graph, settings: Settings, replicate: int) -> Iterator[Record]:
    """One deep model on longer and longer beginnings of one walk."""
    lengths, depth = (
        long_lengths(settings["long_lengths"], len(graph.words)),
        settings["deep_layers"],
    )
    seed = derive_seed(settings["seed"], "long", graph.fingerprint, replicate)
    walk = random_walk(graph, lengths[-1], seed)
    positions = np.geomspace(len(graph.words), lengths[-1] - 1, SAMPLED_POSITIONS).astype(int)
    for length in lengths:
        yield simulate(
            graph,
            walk[:length],
            layers=depth,
            seed=derive_seed(seed, "embeddings"),
            windows=[(length - 1, length)],
            sample_layers=sorted({1, 2, min(settings["layers"], depth), depth}),
            sample_positions=np.unique(positions) if length == lengths[-1] else [],
            **_architecture(settings),
        )


def measured_constants(graph: Graph, record: Record, settings: Settings) -> pd.DataFrame:
    assert record.latents is not None
    rho = layer_weights(settings["weights"], settings["deep_layers"], settings["dimension"])
    bounds = layer_bounds(graph, spectrum(graph), record.latents, rho, settings["residual"])
    return bounds.assign(**attention_constants(graph, record.walks[0, :LONGEST_MEASURED_MAP]))

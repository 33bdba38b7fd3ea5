"""The synthetic model's runs in the random-walk study."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Ints
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.graphs.walks import random_walk
from attention_spectra.synthetic.components import COMPONENTS, JUDGED_LAYER, component_trace
from attention_spectra.synthetic.constants import attention_constants, layer_bounds
from attention_spectra.synthetic.fixed_word import SEQUENCES, fixed_word_trace
from attention_spectra.synthetic.model import simulate
from attention_spectra.synthetic.settings import layer_weights, long_lengths
from attention_spectra.synthetic.traces import Trace, sampled_positions, trace_of
from attention_spectra.synthetic.two_tokens import two_token_trace

Settings = Mapping[str, Any]
LONGEST_MEASURED_MAP = 20_000  # ψ needs a table of positions by words
# The appendices take several runs for each walk, so these are shallower and, for E, shorter.
APPENDIX_DEPTH, COMPONENT_LENGTH = 8, 64_000


def _architecture(settings: Settings) -> dict[str, Any]:
    return {name: settings[name] for name in ("dimension", "weights", "activation", "residual")}


def simulate_trial(graph: Graph, trial: Trial, settings: Settings) -> Record:
    """The model is told its neighbours rather than learning them. So on a shuffled walk, where
    any word follows any other, it is told that all words are neighbours."""
    told = 1 - np.eye(len(graph.words)) if trial.condition == "shuffled" else graph.flow
    return simulate(
        Graph(trial.words, told),
        trial.walks,
        layers=settings["layers"],
        seed=derive_seed(settings["seed"], "embeddings", graph.fingerprint, trial.placement),
        windows=trial.windows,
        sample_positions=trial.sample_positions,
        **_architecture(settings),
    )


def _long_seed(graph: Graph, settings: Settings, replicate: int) -> int:
    return derive_seed(settings["seed"], "long", graph.fingerprint, replicate)


def _deep_run(graph: Graph, walk: Ints, settings: Settings, seed: int, sampled: bool) -> Record:
    depth = settings["deep_layers"]
    return simulate(
        graph,
        walk,
        layers=depth,
        seed=derive_seed(seed, "embeddings"),
        windows=[(len(walk) - 1, len(walk))],
        sample_layers=sorted({1, 2, min(settings["layers"], depth), depth}),
        sample_positions=sampled_positions(len(graph.words), len(walk)) if sampled else [],
        **_architecture(settings),
    )


def long_runs(graph: Graph, settings: Settings, replicate: int) -> Iterator[Record]:
    """One deep model on longer and longer beginnings of one walk, which is simple."""
    lengths = long_lengths(settings["long_lengths"], len(graph.words))
    seed = _long_seed(graph, settings, replicate)
    walk = random_walk(graph, lengths[-1], seed, kind="simple")
    for length in lengths:
        yield _deep_run(graph, walk[:length], settings, seed, sampled=length == lengths[-1])


def control_traces(
    graph: Graph, longest: Record, settings: Settings, replicate: int
) -> dict[str, Trace]:
    """The deep model with attention that cannot converge, and with type B's weight given to A."""
    seed, walk = _long_seed(graph, settings, replicate), longest.walks[0]
    rho = layer_weights(settings["weights"], settings["deep_layers"], settings["dimension"])
    blind = {**settings, "weights": rho @ np.eye(4)[[0, 0, 2, 3]]}
    shortest = walk[: long_lengths(settings["long_lengths"], len(graph.words))[0]]
    return {
        "two tokens": two_token_trace(
            graph, walk, longest.sample_layers, settings, derive_seed(seed, "embeddings")
        ),
        "no neighbours": trace_of(_deep_run(graph, shortest, blind, seed, sampled=False)),
    }


def fixed_word_traces(graph: Graph, settings: Settings, replicate: int) -> dict[str, Trace]:
    """Of the graph, only its number of words matters."""
    words, seed = len(graph.words), _long_seed(graph, settings, replicate)
    length = long_lengths(settings["long_lengths"], words)[-1]
    layers, traces = np.unique([1, 2, min(settings["deep_layers"], APPENDIX_DEPTH)]), {}
    for name, draw in SEQUENCES.items():
        sequence = draw(words, length, np.random.default_rng(derive_seed(seed, "sequence")))
        model_seed = derive_seed(seed, name)
        traces[name] = fixed_word_trace(sequence, layers, model_seed)
        control = fixed_word_trace(sequence, layers[:2], model_seed, first_only=True)
        traces[f"{name}, control"] = control
    return traces


def component_traces(graph: Graph, settings: Settings, replicate: int) -> dict[str, Trace]:
    """All components share a walk and embeddings, so that nothing else sets them apart."""
    words, seed = len(graph.words), _long_seed(graph, settings, replicate)
    longest = long_lengths(settings["long_lengths"], words)[-1]
    length = min(longest, max(longest // 4, COMPONENT_LENGTH, 20 * words))
    walk = random_walk(graph, length, seed, kind="simple")
    depth, modes = min(settings["deep_layers"], APPENDIX_DEPTH), spectrum(graph)
    model_seed, judged, traces = derive_seed(seed, "components"), np.array([JUDGED_LAYER]), {}
    for name, model in COMPONENTS.items():
        traces[name] = component_trace(graph, modes, walk, depth, model, model_seed)
        traces[f"{name}, control"] = two_token_trace(graph, walk, judged, model, model_seed)
    return traces


def measured_constants(graph: Graph, record: Record, settings: Settings) -> pd.DataFrame:
    assert record.latents is not None
    rho = layer_weights(settings["weights"], settings["deep_layers"], settings["dimension"])
    bounds = layer_bounds(graph, spectrum(graph), record.latents, rho, settings["residual"])
    return bounds.assign(**attention_constants(graph, record.walks[0, :LONGEST_MEASURED_MAP]))

"""Appendix E of arXiv 2507.13540: the synthetic model with further parts of a transformer.

Each variant adds one component, such as a residual connection, to the same small model.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.synthetic.constants import layer_bounds
from attention_spectra.synthetic.model import simulate
from attention_spectra.synthetic.settings import DEFAULT_WEIGHTS, layer_weights
from attention_spectra.synthetic.traces import Trace, sampled_positions, trace_of

# The first layer reads exact embeddings, so a residual or a head's earlier errors play no part.
JUDGED_LAYER = 2
PLAIN, RESIDUAL = "identity", "residual"
_BASE = {"dimension": 16, "weights": DEFAULT_WEIGHTS, "activation": "identity", "residual": False}
_HEADS = [(same, 0.9 - same, 0.05, 0.05) for same in (0.45, 0.5, 0.6, 0.7)]
COMPONENTS: dict[str, dict[str, Any]] = {
    PLAIN: _BASE,
    "linear": _BASE | {"activation": "linear"},
    "normalise": _BASE | {"activation": "normalise"},
    "feedforward": _BASE | {"activation": "feedforward"},
    RESIDUAL: _BASE | {"residual": True},
    "four heads": _BASE | {"weights": [_HEADS]},
}


def component_trace(
    graph: Graph, modes: Spectrum, walk: Ints, depth: int, model: dict[str, Any], seed: int
) -> Trace:
    record = simulate(
        graph,
        walk,
        layers=depth,
        seed=seed,
        windows=[(len(walk) - 1, len(walk))],
        sample_layers=np.array([JUDGED_LAYER]),
        sample_positions=sampled_positions(len(graph.words), len(walk)),
        **model,
    )
    rho = layer_weights(model["weights"], depth, model["dimension"])
    bounds = layer_bounds(graph, modes, record.measured("latents"), rho, model["residual"])
    return replace(trace_of(record), bounds=bounds["bound"].to_numpy())

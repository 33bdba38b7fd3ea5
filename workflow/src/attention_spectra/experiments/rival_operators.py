"""Which averaging operator, run for how long, best explains the geometry on irregular graphs."""

from itertools import product

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import relative_energy
from attention_spectra.metrics.subject import held_out_layers
from attention_spectra.synthetic.model import simulate

RATES = np.linspace(0.1, 0.9, 17)
DEPTHS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)


def operators(graph: Graph) -> dict[str, Floats]:
    """Each has largest eigenvalue 1. M acts on representations as D⁻¹W."""
    adjacency, degrees = graph.adjacency, graph.degrees
    weights, laplacian = adjacency * degrees, np.diag(degrees) - adjacency
    return {
        "M": weights / weights.sum(axis=1, keepdims=True),
        "walk": adjacency / degrees[:, None],
        "adjacency": adjacency / np.linalg.eigvalsh(adjacency)[-1],
        "Laplacian": np.eye(len(degrees)) - 2 * laplacian / np.linalg.eigvalsh(laplacian)[-1],
    }


def _unit_gram(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=0)
    gram = centred @ centred.T
    return np.asarray(gram / (np.linalg.norm(gram) or 1))


def misfit(means: Floats, embeddings: Floats, operator: Floats) -> float:
    """One minus the best cosine between the centred Gram matrices of `means` and of
    ((1 − r) I + r · operator)^t · embeddings, over rates r and depths t."""
    if not present_words(means).all():
        return np.nan
    measured, identity = _unit_gram(means.astype(np.float64)), np.eye(len(operator))
    filters = (
        np.linalg.matrix_power((1 - rate) * identity + rate * operator, depth)
        for rate, depth in product(RATES, DEPTHS)
    )
    return float(1 - max((_unit_gram(f @ embeddings) * measured).sum() for f in filters))


def _misfits(graph: Graph, records: list[Record]) -> pd.DataFrame:
    """At the smoothest layer of the other placements, a choice that favours no operator."""
    energies = [[relative_energy(z, graph) for z in r.word_means[:, -1]] for r in records]
    rivals, layers = operators(graph), held_out_layers(-np.array(energies))
    return pd.DataFrame(
        {name: misfit(r.word_means[k, -1], r.word_means[0, -1], p) for name, p in rivals.items()}
        for r, k in zip(records, layers, strict=True)
    )


def measure(sources: list[Source], _settings: Settings) -> Findings:
    curves, evidence = [], []
    for source in sources:
        graph = source.graph
        synthetic = [
            simulate(graph, t.walks, seed=source.seed_of("embeddings", t), windows=t.windows)
            for t in source.trials()
        ]
        producers = {
            "synthetic model": synthetic,
            "previous-token control": source.controls(),
            "model": source.records(),
        }
        for producer, records in producers.items():
            misfits = _misfits(graph, records)
            # Differences within a placement are far steadier than the misfits themselves.
            excess = misfits.sub(misfits.mean(axis=1), axis=0)
            rows = curve(producer, "excess misfit", misfits.columns, excess.to_numpy())
            curves.append(rows.assign(graph=source.graph_name, misfit=misfits.mean().to_numpy()))
            evidence.append(misfits.assign(graph=source.graph_name, producer=producer))
    return pd.concat(curves), pd.concat(evidence)

"""Whether one attention head, trained on a language model's token states, finds the low modes."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.layouts import (
    component_layout,
    graph_rows,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.subject import held_out_layers, layer_alignments, median_index
from attention_spectra.pca.deflation import attention_pca

ON_WALK = 0  # the window whose tokens the records keep


def svd_components(states: Floats, count: int) -> Floats:
    return np.linalg.svd(states - states.mean(axis=0), full_matrices=False)[2][:count]


def word_scores(record: Record, layer: int, components: Floats) -> Floats:
    """Each word's mean coordinates along the components. Only here do the words come in."""
    nodes = record.walks[0, record.sample_positions]
    scores = pd.DataFrame(record.sample_states[layer] @ components.T).groupby(nodes).mean()
    return scores.reindex(range(len(record.words))).to_numpy()


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, count = source.subject, source.target.shape[1]
    layers = held_out_layers(layer_alignments(subject.clean, source.target, ON_WALK))
    found: dict[str, list[Floats]] = {
        "attention head": [],
        "SVD": [],
        "word means": [],
        "head, shuffled walk": [],
    }
    agreement = []
    for clean, shuffled, layer in zip(subject.clean, subject.shuffled, layers, strict=True):
        states = clean.sample_states[layer].astype(np.float64)
        head, exact = attention_pca(states, count).components, svd_components(states, count)
        blind = attention_pca(shuffled.sample_states[layer], count).components
        agreement.append(((head @ exact.T) ** 2).sum() / count)
        found["attention head"].append(word_scores(clean, layer, head))
        found["SVD"].append(word_scores(clean, layer, exact))
        found["word means"].append(clean.word_means[layer, ON_WALK])
        found["head, shuffled walk"].append(word_scores(shuffled, layer, blind))
    scores = pd.DataFrame({name: source.alignments(means) for name, means in found.items()})
    null_mean, null_99 = source.null(found["attention head"])
    median = median_index(scores["attention head"].to_numpy())
    reference = reference_layout(source.graph, subject.modes)
    tables = [
        graph_rows(
            name,
            source.graph,
            component_layout(found[name][median], reference, count),
            subject.clean[median].words,
            node_shades(reference),
        ).assign(layer=layers[median], alignment=scores[name][median])
        for name in ("attention head", "word means")
    ]
    tables += [curve("scores", name, [place], scores[[name]]) for place, name in enumerate(found)]
    tables.append(level("null", "null, 99th percentile", [-0.5, len(found) - 0.5], null_99))
    evidence = {
        "layer": layers,
        "alignment": scores["attention head"],
        "shuffled": scores["head, shuffled walk"],
        "agreement_with_svd": agreement,
        "null_mean": null_mean,
        "null_99": null_99,
    }
    return pd.concat(tables), pd.DataFrame(evidence)

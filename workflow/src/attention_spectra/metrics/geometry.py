"""Tables about the shape of the word means: the figure `geometry` and its two claims."""

import math

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import eigenpairs, low_modes
from attention_spectra.metrics.alignment import (
    permutation_null,
    present_words,
    principal_axes,
    subspace_alignment,
)
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import log_log_slope
from attention_spectra.metrics.layouts import (
    component_layout,
    graph_rows,
    matched,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.subject import Subject, layer_alignments


def is_regular(graph: Graph) -> bool:
    return bool(np.allclose(graph.degrees, graph.degrees[0], rtol=1e-9, atol=0))


def compression(means: Floats, graph: Graph) -> float:
    """β: in the whitened top-two plane, the slope of log edge length on log √(deg_x deg_y)."""
    present = present_words(means)
    if is_regular(graph) or present.sum() < 3:
        return math.nan
    plane, degrees = principal_axes(means[present])[0][:, :2], graph.degrees[present]
    source, target = np.nonzero(np.triu(graph.adjacency[np.ix_(present, present)], 1))
    lengths = np.linalg.norm(plane[source] - plane[target], axis=1)
    scale = np.sqrt(degrees[source] * degrees[target]) / degrees.max()
    return log_log_slope(scale.round(12), lengths)


def geometry_evidence(subject: Subject) -> pd.DataFrame:
    """A row for each placement, at its scored layer."""
    target, rows = subject.modes.coordinates, []
    for placement, means in enumerate(subject.scored_means(subject.clean)):
        null_mean, null_99 = permutation_null(means, target)
        rows.append(
            {
                "placement": placement,
                "layer": subject.layers[placement],
                "missing_words": int((~present_words(means)).sum()),
                "alignment": subject.scores[placement],
                "null_mean": null_mean,
                "null_99": null_99,
                "compression": compression(means, subject.graph),
                "regular": is_regular(subject.graph),
            }
        )
    return pd.DataFrame(rows)


def _adjacency_modes(graph: Graph) -> Floats:
    values, vectors = eigenpairs(graph.adjacency)
    return vectors[:, low_modes(values)]


def _drawings(subject: Subject) -> list[pd.DataFrame]:
    graph, modes, placement = subject.graph, subject.modes, subject.median_placement
    reference, record = reference_layout(graph, modes), subject.clean[placement]
    labels, shades, layer = (
        subject.labels(record),
        node_shades(reference),
        subject.layers[placement],
    )
    theory = {
        "adjacency": _adjacency_modes(graph),
        "operator": modes.eigenvectors[:, modes.low],
        "theory": modes.coordinates,
    }
    drawings = [
        graph_rows(panel, graph, matched(columns, reference), labels, shades).assign(
            components=columns.shape[1]
        )
        for panel, columns in theory.items()
    ]
    count = modes.coordinates.shape[1]
    measured = [
        ("model", subject.clean, layer),
        ("shuffled walk", subject.shuffled, layer),
        ("previous-token control", subject.control, -1),
    ]
    for panel, records, at in measured:
        if records:
            means = records[placement].word_means[at, -1]
            rows = graph_rows(
                panel, graph, component_layout(means, reference, count), labels, shades
            )
            score = subspace_alignment(means, modes.coordinates)
            drawings.append(
                rows.assign(components=count, placement=placement, layer=layer, alignment=score)
            )
    return drawings


def _alignment_curves(subject: Subject, evidence: pd.DataFrame) -> list[pd.DataFrame]:
    target = subject.modes.coordinates
    layers, stops = np.arange(subject.alignments.shape[1]), subject.clean[0].windows[:, 1]

    def by_context(records: list[Record], at: Ints) -> list[list[float]]:
        pairs = zip(records, at, strict=False)
        return [[subspace_alignment(z, target) for z in r.word_means[k]] for r, k in pairs]

    scored = subject.layers
    curves = [
        curve("by layer", "model", layers, subject.alignments),
        curve("by context", "model", stops, by_context(subject.clean, scored)),
    ]
    if subject.shuffled:
        control = by_context(subject.control, -np.ones_like(scored))
        curves += [
            curve("by layer", "shuffled walk", layers, layer_alignments(subject.shuffled, target)),
            curve("by context", "shuffled walk", stops, by_context(subject.shuffled, scored)),
            level("by layer", "previous-token control", layers, [row[-1] for row in control]),
            curve("by context", "previous-token control", stops, control),
        ]
    for panel, x in (("by layer", layers), ("by context", stops)):
        curves.append(level(panel, "null, 99th percentile", x, evidence["null_99"].mean()))
        curves.append(level(panel, "null, mean", x, evidence["null_mean"].mean()))
    return curves


def geometry_table(subject: Subject, evidence: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([*_drawings(subject), *_alignment_curves(subject, evidence)])


def word_table(subject: Subject) -> pd.DataFrame:
    """Which word stood on which node."""
    return pd.DataFrame(
        {"placement": placement, "node": node, "word": word}
        for placement, record in enumerate(subject.clean)
        for node, word in zip(subject.graph.words, record.words, strict=True)
    )

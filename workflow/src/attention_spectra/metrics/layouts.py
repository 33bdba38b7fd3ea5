"""Positions in the plane for drawing a graph, from the theory or from a model's word means.

Layouts are rotated to resemble the theory's, so that panels are easy to compare. No score depends
on those rotations.
"""

import networkx as nx
import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.alignment import present_words, principal_axes

MAX_EVEN_NODES = 200  # a larger graph takes too long to lay out evenly


def _two_columns(columns: Floats) -> Floats:
    """Pad with columns of zeros until there are at least two."""
    return np.pad(columns, [(0, 0), (0, max(0, 2 - columns.shape[1]))])


def reference_layout(graph: Graph, modes: Spectrum) -> Floats:
    """The theory's first two coordinates for each node.

    Where f_2 and f_3 tie, any rotation is as good, so the one is taken whose edges are nearest to
    horizontal and vertical.
    """
    plane = _two_columns(modes.coordinates)[:, :2]
    points = (plane - plane.mean(axis=0)) @ np.array([1, 1j])
    if any(1 in tie and 2 in tie for tie in modes.ties):
        source, target = np.nonzero(graph.flow)
        # The fourth power maps all four axis directions to the same angle.
        fourfold = ((points[source] - points[target]) ** 4).sum() / (np.abs(points) ** 4).sum()
        if abs(fourfold) > 1e-6:  # otherwise the angle is rounding error
            points = points * np.exp(-0.25j * np.angle(fourfold))
    return np.column_stack([points.real, points.imag])


def even_layout(graph: Graph, reference: Floats) -> Floats:
    """The graph as one would draw it, with distances as near to the numbers of edges as can be."""
    if len(graph.words) > MAX_EVEN_NODES:
        return reference
    start = reference + 1e-3 * np.random.default_rng(0).standard_normal(reference.shape)
    places = nx.kamada_kawai_layout(
        nx.Graph(graph.flow > 0), pos=dict(enumerate(start)), weight=None
    )
    return np.array([places[node] for node in range(len(reference))])


def turn_towards(columns: Floats, reference: Floats) -> Floats:
    """The orthonormal (column, 2) view of `columns` that best matches `reference` (Procrustes)."""
    left, _, right = np.linalg.svd(columns.T @ reference, full_matrices=False)
    return np.asarray(left @ right)


def matched(columns: Floats, reference: Floats) -> Floats:
    """A view of `columns` that is centred, turned towards `reference`, and of RMS radius 1."""
    centred = _two_columns(columns - columns.mean(axis=0))
    plane = centred @ turn_towards(centred, reference)
    return np.asarray(plane / (np.sqrt((plane**2).sum(axis=1).mean()) or 1))


def component_layout(means: Floats, reference: Floats, count: int, skip: int = 0) -> Floats:
    """A view of `count` principal components after the first `skip`; NaN for missing words."""
    present, layout = present_words(means), np.full((len(means), 2), np.nan)
    if present.any():
        vectors, values = principal_axes(means[present])
        layout[present] = matched((vectors * values)[:, skip : skip + count], reference[present])
    return layout


def graph_rows(
    panel: str, graph: Graph, layout: Floats, labels: tuple[str, ...], shade: Floats
) -> pd.DataFrame:
    """The rows that draw a graph: one for each node and each edge.

    An edge that goes only one way has the mark `arrow`. `shade` gives each node its colour.
    """
    nodes = {"mark": "node", "label": labels, "x": layout[:, 0], "y": layout[:, 1], "shade": shade}
    source, target = np.nonzero(np.triu(graph.flow, 1))
    backward = graph.adjacency[source, target] == 0
    source, target = np.where(backward, target, source), np.where(backward, source, target)
    marks = np.where(graph.adjacency[target, source] > 0, "edge", "arrow")
    ends = np.hstack([layout[source], layout[target]])
    edges = pd.DataFrame(ends, columns=["x", "y", "x_end", "y_end"]).assign(mark=marks).dropna()
    rows = pd.concat([pd.DataFrame(nodes), edges], ignore_index=True).round(4)
    rows.insert(0, "panel", panel)
    return rows


def node_shades(reference: Floats) -> Floats:
    """A shade from 0 to 1 for each node, rising at a slant so that a lattice's nodes all differ."""
    across = (reference @ np.array([1, 0.26])).round(9)
    return np.asarray((across - across.min()) / (np.ptp(across) or 1))

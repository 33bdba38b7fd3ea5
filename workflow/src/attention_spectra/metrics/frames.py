"""`explorer.tsv`: where each node is drawn at every layer and window, for the report's explorer."""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.metrics.alignment import permutation_null, subspace_alignment
from attention_spectra.metrics.layouts import component_layout, node_shades, reference_layout
from attention_spectra.metrics.own_words import own_word_states
from attention_spectra.metrics.subject import Subject


def _view_columns(
    means: Floats, scored_layer: int, target: Floats, reference: Floats
) -> dict[str, Floats]:
    """The columns that show (layer, window, word, dimension) `means`, as arrays that broadcast to
    (layer, window, node)."""
    has_signal = np.nan_to_num(means).any(axis=(2, 3), keepdims=True)
    means = np.where(has_signal, means, np.nan)  # means that are all zero count as missing
    positions = np.empty((*means.shape[:3], 2))
    alignments = np.empty(means.shape[:2])
    for frame in np.ndindex(means.shape[:2]):
        positions[frame] = component_layout(means[frame], reference, target.shape[1])
        alignments[frame] = subspace_alignment(means[frame], target)
    nulls = np.array([permutation_null(window, target) for window in means[scored_layer]])
    return {
        "x": positions[..., 0],
        "y": positions[..., 1],
        "alignment": alignments[..., None],
        "chance": nulls[:, :1],
        "chance_99": nulls[:, 1:],
    }


def explorer_table(subject: Subject) -> pd.DataFrame:
    """A row for each layer, window and node of the placement with the median score.

    A node's label, shade and neighbours never change, so only its first row has them. Columns
    that start with `own_` show the own-word states.
    """
    graph, target, placement = subject.graph, subject.modes.coordinates, subject.median_placement
    reference, record = reference_layout(graph, subject.modes), subject.clean[placement]
    scored_layer, shape = subject.layers[placement], record.word_means.shape[:3]
    layers = np.arange(shape[0])[:, None, None]
    in_opening_list = [
        np.array_equal(record.walks[0, start:stop], np.arange(start, stop))
        for start, stop in record.windows
    ]
    columns = {
        "layer": layers,
        "start": record.windows[:, :1],
        "context": record.windows[:, 1:],
        "opening": np.array(in_opening_list)[:, None],
        "scored": layers == scored_layer,
    }
    views = {"": record.word_means}
    if record.own_means is not None:
        windows = [own_word_states(record, window, target) for window in range(shape[1])]
        views["own_"] = np.stack(windows, axis=1)
    for prefix, means in views.items():
        for name, values in _view_columns(means, scored_layer, target, reference).items():
            columns[prefix + name] = values.round(3)
    nodes = {
        "label": subject.labels(record),
        "shade": node_shades(reference).round(3),
        "neighbours": [" ".join(map(str, np.flatnonzero(row))) for row in graph.flow],
    }
    frames = {name: np.broadcast_to(values, shape).ravel() for name, values in columns.items()}
    return pd.DataFrame(frames).join(pd.DataFrame(nodes))

"""The frames of the report's explorer."""

import numpy as np
import pandas as pd

from attention_spectra.metrics.alignment import subspace_alignment
from attention_spectra.metrics.layouts import component_layout, node_shades, reference_layout
from attention_spectra.metrics.subject import Subject


def explorer_table(subject: Subject) -> pd.DataFrame:
    """The median placement's nodes at every layer and window, for the report's explorer."""
    graph, target = subject.graph, subject.modes.coordinates
    reference, record = (
        reference_layout(graph, subject.modes),
        subject.clean[subject.median_placement],
    )
    nodes = pd.DataFrame(
        {
            "label": subject.labels(record),
            "shade": node_shades(reference).round(3),
            "neighbours": [" ".join(map(str, np.flatnonzero(row))) for row in graph.adjacency],
        }
    )
    frames = []
    for layer, windows in enumerate(record.word_means):
        for stop, means in zip(record.windows[:, 1], windows, strict=True):
            x, y = component_layout(means, reference, target.shape[1]).round(3).T
            frames.append(
                nodes.assign(
                    layer=layer,
                    context=stop,
                    scored=layer == subject.layers[subject.median_placement],
                    alignment=round(subspace_alignment(means, target), 3),
                    x=x,
                    y=y,
                )
            )
    return pd.concat(frames)

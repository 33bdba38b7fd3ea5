"""Tokens gather by word, then arrange into the graph

The paper (Figure 1) says that two things happen as a model reads a random walk: further into the
text, the states of tokens with the same word draw together, and deeper in the model, those clusters
move into the shape of the graph.

Each small dot is one token, and each outlined dot a word's mean, joined to its neighbours on the
graph. Rows go further into the text and columns deeper into the model. Every panel has its own
principal components (PCs), but a column has one scale, so clouds that tighten would shrink down it.
A first row whose tokens stray too far is zoomed out. Spread is the tokens' distance from their
word's mean in that plane, on the same scale. The word placement is the median one of those whose
tokens were kept: a language model keeps those of the first.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import LacksMeasure
from attention_spectra.core.windows import PAPER_WINDOW, cloud_windows
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.alignment import explained_share, present_words, subspace_alignment
from attention_spectra.metrics.layouts import (
    graph_rows,
    node_shades,
    reference_layout,
    turn_towards,
)
from attention_spectra.metrics.subject import NO_TOKENS, Subject, median_index
from attention_spectra.plots.networks import colour_key, draw_graph, frame, scatter
from attention_spectra.plots.theme import panels


def _project(states: Floats, nodes: Ints, reference: Floats, count: int) -> tuple[Floats, Floats]:
    """Project tokens' states, and their words' means, on the top components of those means."""
    indicators = nodes == np.arange(len(reference))[:, None]
    counts = indicators.sum(axis=1, keepdims=True)
    means = indicators @ states.astype(np.float64) / np.where(counts > 0, counts, np.nan)
    present = present_words(means)
    centred = means - means[present].mean(axis=0)
    axes = np.linalg.svd(centred[present], full_matrices=False)[2][: max(count, 2)].T
    view = axes @ turn_towards(centred[present] @ axes, reference[present])
    return (states - means[present].mean(axis=0)) @ view, centred @ view


def cloud_table(subject: Subject) -> pd.DataFrame:
    """The figure's table: for each window and layer, the tokens, word means and edges to draw."""
    if not subject.has_tokens:
        raise LacksMeasure(NO_TOKENS)
    graph, target = subject.graph, subject.modes.coordinates
    sampled = [index for index, record in enumerate(subject.clean) if record.sample_states.size]
    record = subject.clean[sampled[median_index(subject.scores[sampled])]]
    reference = reference_layout(graph, subject.modes)
    labels, shades, tables = subject.labels(record), node_shades(reference), []
    # If a record does not list its sinks, position 0 may be one, and would dwarf all other tokens.
    skipped = [0] if record.skipped is None else record.skipped
    scales: dict[int, float] = {}  # each layer's RMS radius of the word means in the last window
    for start, stop in cloud_windows(record.windows)[::-1]:
        positions = np.setdiff1d(np.arange(max(start, stop - PAPER_WINDOW), stop), skipped)
        inside = np.isin(record.sample_positions, positions)
        nodes = record.walks[0, record.sample_positions[inside]]
        window = record.windows[:, 1].tolist().index(stop)
        for layer, states in zip(record.sample_layers, record.sample_states, strict=True):
            tokens, means = _project(states[inside], nodes, reference, target.shape[1])
            scale = scales.setdefault(layer, np.sqrt(2 * np.nanmean(means**2)) or 1)
            tokens, means, panel = tokens / scale, means / scale, f"layer {layer}, context {stop}"
            cloud = pd.DataFrame(tokens, columns=["x", "y"]).assign(
                panel=panel, mark="token", label=np.array(labels)[nodes], shade=shades[nodes]
            )
            rows = pd.concat([graph_rows(panel, graph, means, labels, shades), cloud.round(4)])
            pooled = record.word_means[layer, window]
            summary = {
                "alignment": subspace_alignment(pooled, target),
                "explained": explained_share(pooled, target.shape[1]),
                "spread": np.sqrt(2 * np.mean((tokens - means[nodes]) ** 2)),
            }
            tables.append(rows.assign(layer=layer, first=positions[0] + 1, context=stop, **summary))
    return pd.concat(tables).sort_values(["context", "layer"], kind="stable")


def measure(sources: list[Source], _settings: Settings) -> Findings:
    return cloud_table(sources[0].subject), None


def draw(table: pd.DataFrame) -> Figure:
    contexts, layers = table["context"].nunique(), table["layer"].nunique()
    figure, grid = panels(contexts, layers, height=0.7 + 1.85 * contexts)
    # The first row does not set the others' limits: its few tokens may stray so far that the later
    # clouds would shrink to dots.
    framed = table if contexts == 1 else table[table["context"] > table["context"].min()]
    for index, (_, rows) in enumerate(table.groupby(["context", "layer"])):
        axes, panel, tokens = grid[index], rows.iloc[0], rows[rows["mark"] == "token"]
        column = framed.loc[framed["layer"] == panel["layer"], ["x", "y"]].to_numpy()
        usual_side = frame(axes, column, 0.05)
        zoom = frame(axes, np.vstack([column, rows[["x", "y"]]]), 0.05) / usual_side
        scatter(axes, tokens, s=5, alpha=0.55, linewidths=0)
        draw_graph(axes, rows, size=14)
        lines = [
            f"alignment {panel['alignment']:.2f}, spread {panel['spread']:.2f}",
            f"{panel['explained']:.0%} of the variance",
        ]
        if zoom > 1.05:
            lines.append(f"zoomed out {zoom:.1f} times")
        axes.set_xlabel("\n".join(lines), size=6.5, labelpad=2)
        if index < layers:
            axes.set_title(f"Layer {panel['layer']}")
        if index % layers == 0:
            axes.set_ylabel(f"Words {panel['first']}–{panel['context']}")
    figure.supylabel("PCs 1 and 2 of the word means (rotated)")
    colour_key(figure, table[table["mark"] == "node"].drop_duplicates("label"))
    return figure

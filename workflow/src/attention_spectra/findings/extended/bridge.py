"""One attention head finds the graph

One paper says that a language model's states have the graph's low modes as principal components,
and the other that a single attention head finds principal components. Together they say that such a
head, given those states, finds the graph.

A softmax head with a finite prompt is trained by stochastic gradient descent on the single tokens
of the last window at the scored layer, and is not told their words. The drawings show each word's
mean along its components, for the median placement. Beside the head stand an exact SVD of the same
tokens, the usual PCA of the word means, and the head on a shuffled walk and on the previous-token
control, with 95% intervals and a dot for each placement.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.extended import off_walk
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import level, scores
from attention_spectra.metrics.graph_claims import (
    ALIGNMENT_MARGIN,
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.layouts import (
    component_layout,
    graph_rows,
    node_shades,
    reference_layout,
)
from attention_spectra.metrics.subject import held_out_layers, layer_alignments, median_index
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.table_heads import softmax_components
from attention_spectra.plots.lines import Style, draw_lines, draw_scores
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import CONTROL_COLOUR, SHUFFLED_COLOUR, panels
from attention_spectra.synthetic.controls import echo_states, random_embeddings

design = off_walk.design
ON_WALK = off_walk.ON_WALK  # the window for which the records hold single tokens' states
STYLES: dict[str, Style] = {
    "head, shuffled walk": {"color": SHUFFLED_COLOUR},
    "head, control": {"color": CONTROL_COLOUR},
}
# The methods whose coordinates are drawn.
TITLES = {"attention head": "Attention head on tokens", "word means": "PCA of the word means"}


def svd_components(states: Floats, count: int) -> Floats:
    """Return the first `count` principal components of (token, dimension) states, as rows."""
    return np.linalg.svd(states - states.mean(axis=0), full_matrices=False).Vh[:count]


def word_scores(record: Record, states: Floats, components: Floats) -> Floats:
    """Return each word's mean coordinates along the components, or NaN if it has no token.

    `states` are those of the record's `sample_positions`.
    """
    nodes = record.walks[0, record.sample_positions]
    means = pd.DataFrame(states @ components.T).groupby(nodes).mean()
    return means.reindex(range(len(record.words))).to_numpy()


def _word_coordinates(source: Source, layers: Ints, head: Settings) -> dict[str, list[Floats]]:
    """Return, by method and placement, the (word, dimension) coordinates that the method finds.

    `layers` has each placement's scored layer, and `head` the settings for training a head.
    """
    subject, count = source.subject, source.target.shape[1]

    def by_head(record: Record, states: Floats, seed: int) -> Floats:
        components = softmax_components(states.astype(float), count, head, seed)
        return word_scores(record, states, components)

    by_method = defaultdict(list)
    placements = zip(source.trials(), subject.clean, subject.shuffled, layers, strict=True)
    for trial, clean, shuffled, layer in placements:
        states, seed = clean.sample_states[layer], source.seed_of("bridge", trial)
        embeddings = random_embeddings(len(clean.words), source.seed_of("control", trial))
        control_states = echo_states(embeddings, clean.walks[0], clean.sample_positions)[-1]
        coordinates = {
            "attention head": by_head(clean, states, seed),
            "SVD": word_scores(clean, states, svd_components(states, count)),
            "word means": clean.word_means[layer, ON_WALK],
            "head, shuffled walk": by_head(shuffled, shuffled.sample_states[layer], seed),
            "head, control": by_head(clean, control_states, seed),
        }
        for method, words in coordinates.items():
            by_method[method].append(words)
    return by_method


def measure(sources: list[Source], settings: Settings) -> Findings:
    """Train the heads. The evidence is each method's alignment on each placement."""
    (source,) = sources
    subject = source.subject
    layers = held_out_layers(layer_alignments(subject.clean, source.target, ON_WALK))
    coordinates = _word_coordinates(source, layers, settings["head"])
    alignments = {method: source.alignments(words) for method, words in coordinates.items()}
    chance = source.chance(coordinates["attention head"])

    median = median_index(alignments["attention head"])
    reference = reference_layout(source.graph, subject.modes)
    labels, node_colours = subject.clean[median].words, node_shades(reference)
    tables = []
    for method in TITLES:
        layout = component_layout(coordinates[method][median], reference, source.target.shape[1])
        rows = graph_rows(method, source.graph, layout, labels, node_colours)
        tables.append(rows.assign(layer=layers[median], alignment=alignments[method][median]))
    tables.append(scores("scores", alignments, SHARE))
    tables.append(level("null", "null, 99th percentile", [-1, len(alignments)], chance["null_99"]))
    evidence = pd.DataFrame(alignments).assign(**chance, **coverage(subject.clean, ON_WALK))
    return pd.concat(tables), evidence


def draw(table: pd.DataFrame) -> Figure:
    figure, (*drawings, methods) = panels(1, 3, height=2.6, width_ratios=[1, 1, 1.35])
    for axes, (panel, title) in zip(drawings, TITLES.items(), strict=True):
        rows = table[table["panel"] == panel]
        draw_labelled_graph(axes, rows)
        axes.set(
            title=f"{title}: {rows['alignment'].max():.2f}",
            xlabel="Component 1 (rotated)",
            ylabel="Component 2 (rotated)",
        )
    draw_lines(methods, table, "null")
    draw_scores(methods, table, "scores", STYLES)
    methods.set(ylabel="Alignment", ylim=(0, 1.02), title="All placements")
    methods.legend(loc="lower left", handlelength=1.4, borderaxespad=0.2)
    return figure


def bridge(rows: pd.DataFrame) -> Claim:
    """Judge whether the head's alignment beats chance, and the head's on a shuffled walk."""
    head, shuffled = rows["attention head"], rows["head, shuffled walk"]
    claim = judged(
        "One softmax head, trained on the model's token states, finds the graph's low modes",
        mean_interval(head, SHARE),
        beyond_chance(rows, column="attention head"),
        over(
            "it is above the shuffled walk's",
            head - shuffled,
            margin=ALIGNMENT_MARGIN,
            name="the lead over the shuffled walk",
        ),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["head, control"], head),
        note=f"An exact SVD of the same tokens scores {rows['SVD'].mean():.2f}.",
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"bridge": bridge}

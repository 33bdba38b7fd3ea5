"""How the graph emerges with context

Park et al. (arXiv 2501.00070) saw neighbouring words draw together as the context grows, and
next-word accuracy rise after them, later than simply memorising each word's neighbours would
explain.

Short windows are pooled over walks that have no opening list; a ring is sampled as independent
pairs of neighbours. Energy is the mean squared length of an edge over that between any two words.
The dashed baselines are the chances that a word has occurred once or twice. Early windows miss
words, which raises the null. Bands are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import seed_for, walk_count
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import walk_from
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.energy import relative_energy
from attention_spectra.metrics.graph_claims import (
    ACCURACY_MARGIN,
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import POSITIVE, SHARE, mean_interval
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import Style, context_axis, draw_lines, shared_legend
from attention_spectra.plots.theme import INK, PURPLE, literal, panels

# The figure's rows of panels.
Y_LABELS = {
    "energy": "Energy, relative to chance",
    "accuracy": "Probability on neighbours",
    "alignment": "Alignment",
}
STYLES: dict[str, Style] = {
    "model": {"marker": "o", "markersize": 2.5},
    "seen once": {"color": INK, "linestyle": "--", "linewidth": 0.8},
    "seen twice": {"color": PURPLE, "linestyle": "--", "linewidth": 0.8},
}
WINDOWS = 12


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """The walks of Park et al.: no opening list, and each from another start.

    `settings` has the number of `walks` (or "all"), the width of a `window`, and `pairs`, which
    replaces each walk by a series of independent edges.
    """
    length = settings["length"]
    rng = np.random.default_rng(seed_for("pooled", graph, placement, settings))
    starts = rng.permutation(len(graph.words))[: walk_count(graph, settings)]
    walks = walk_from(graph, starts, length, settings["pairs"], rng)
    stops = np.unique(np.geomspace(length, min(10, length), WINDOWS).round().astype(np.int64))
    windows = np.column_stack([np.maximum(stops - settings["window"], 0), stops])
    return {"clean": Walks(walks, windows)}


def seen_once(words: int, length: Ints) -> Floats:
    """Return the chance that one word of `words` occurs at least once in `length` even draws."""
    return 1 - (1 - 1 / words) ** length


def seen_twice(words: int, length: Ints) -> Floats:
    """Return the chance that one word of `words` occurs at least twice in `length` even draws."""
    exactly_once = length / words * (1 - 1 / words) ** (length - 1.0)
    return seen_once(words, length) - exactly_once


def rule_accuracy(record: Record, pairs: bool) -> list[float]:
    """Return the mean probability on neighbours in each window.

    If the walk is made of independent `pairs`, only a pair's first word is followed by a
    neighbour, so only even positions count.
    """
    probability = record.measured("neighbour_probability")
    accuracies = []
    for start, stop in record.windows:
        positions = slice(start + start % 2, stop, 2) if pairs else slice(start, stop)
        accuracies.append(float(probability[:, positions].mean()))
    return accuracies


def _measure_graph(source: Source, pairs: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one graph's curves against context length, and its evidence."""
    subject, words = source.subject, len(source.graph.words)
    contexts = subject.clean[0].windows[:, 1]
    by_window = [subject.scored_means(subject.clean, window) for window in range(len(contexts))]
    # These four have the shape (placement, window).
    alignment = np.column_stack([source.alignments(placements) for placements in by_window])
    energy = np.column_stack(
        [[relative_energy(means, source.graph) for means in placements] for placements in by_window]
    )
    accuracy = np.array([rule_accuracy(record, pairs) for record in subject.clean])
    control = np.array(
        [source.alignments(list(record.word_means[-1])) for record in source.controls()]
    )
    # Early windows miss words, which raises the null, so it is computed for each window.
    null_mean, null_99 = np.transpose([source.null(placements) for placements in by_window])

    curves = [
        curve("energy", "model", contexts, energy, POSITIVE),
        level("energy", "null, permuted words", contexts, 1),
        curve("accuracy", "model", contexts, accuracy, SHARE),
        curve("accuracy", "seen once", contexts, seen_once(words, contexts)),
        curve("accuracy", "seen twice", contexts, seen_twice(words, contexts)),
        curve("alignment", "model", contexts, alignment, SHARE),
        curve("alignment", "previous-token control", contexts, control, SHARE),
        curve("alignment", "null, 99th percentile", contexts, null_99),
    ]
    evidence = {
        "graph": source.graph_name,
        "alignment": alignment[:, -1],
        "energy": energy[:, -1],
        "accuracy_gain": accuracy[:, -1] - accuracy[:, 0],
        "control": control[:, -1],
        **coverage(subject.clean),
        "null_mean": null_mean[-1],
        "null_99": null_99[-1],
    }
    title = f"{source.graph_name} (pairs)" if pairs else source.graph_name
    return pd.concat(curves).assign(graph=title), pd.DataFrame(evidence)


def measure(sources: list[Source], settings: Settings) -> Findings:
    """Tabulate each graph. `settings["pairs"]` says of each whether it was sampled as pairs."""
    tables, evidence = [], []
    for source, pairs in zip(sources, settings["pairs"], strict=True):
        graph_table, graph_evidence = _measure_graph(source, pairs)
        tables.append(graph_table)
        evidence.append(graph_evidence)
    return pd.concat(tables), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    columns = table["graph"].nunique()
    figure, grid = panels(len(Y_LABELS), columns, height=5.6, sharex=True, sharey="row")
    for column, (graph, rows) in enumerate(table.groupby("graph", sort=False)):
        column_axes = grid[column::columns]
        for axes, (panel, label) in zip(column_axes, Y_LABELS.items(), strict=True):
            draw_lines(axes, rows, panel, STYLES)
            axes.set_ylim(0, 1.25 if panel == "energy" else 1.03)
            if column == 0:
                axes.set_ylabel(label)
        column_axes[0].set_title(literal(str(graph)))
        context_axis(column_axes[-1])
    shared_legend(figure, grid, columns=3 if columns > 1 else 2)
    return figure


def _judge_graph(rows: pd.DataFrame) -> Claim:
    claim = judged(
        "With context, accuracy rises and the graph appears, neighbours lying close",
        mean_interval(rows["alignment"], SHARE),
        beyond_chance(rows),
        under("energy is below chance", rows["energy"], 1, name="the energy, relative to chance,"),
        over(
            "accuracy has risen",
            rows["accuracy_gain"],
            margin=ACCURACY_MARGIN,
            name="the gain in accuracy",
        ),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], rows["alignment"]),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def emergence(table: pd.DataFrame) -> Cases:
    """Judge, for each graph, whether geometry and accuracy have emerged by the last window."""
    return {graph: _judge_graph(rows) for graph, rows in cases_of(table, "graph")}


CLAIMS = {"emergence": emergence}

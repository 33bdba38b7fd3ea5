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

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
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
from attention_spectra.metrics.intervals import (
    POSITIVE,
    SHARE,
    mean_interval,
)
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import Style, context_axis, draw_lines, shared_legend
from attention_spectra.plots.theme import INK, PURPLE, literal, panels

ROWS = {
    "energy": "Energy, relative to chance",
    "accuracy": "Probability on neighbours",
    "alignment": "Alignment",
}
STYLES: dict[str, Style] = {
    "model": {"marker": "o", "markersize": 2.5},
    "seen once": {"color": INK, "linestyle": "--", "linewidth": 0.8},
    "seen twice": {"color": PURPLE, "linestyle": "--", "linewidth": 0.8},
}


def seen_once(words: int, length: Ints) -> Floats:
    """The chance that a given word is among `length` uniform draws."""
    return 1 - (1 - 1 / words) ** length


def seen_twice(words: int, length: Ints) -> Floats:
    return seen_once(words, length) - length / words * (1 - 1 / words) ** (length - 1.0)


def rule_accuracy(record: Record, pairs: bool) -> list[float]:
    """In each window. With pairs, only a pair's first word is followed by a neighbour."""
    return [
        float(
            record.measured("neighbour_probability")[
                :, a + (pairs and a % 2) : b : 1 + pairs
            ].mean()
        )
        for a, b in record.windows
    ]


def measure(sources: list[Source], settings: Settings) -> Findings:
    curves, evidence = [], []
    for source, pairs in zip(sources, settings["pairs"], strict=True):
        subject, words = source.subject, len(source.graph.words)
        stops = subject.clean[0].windows[:, 1]
        means = [r.word_means[k] for r, k in zip(subject.clean, subject.layers, strict=True)]
        energy = np.array([[relative_energy(z, source.graph) for z in own] for own in means])
        alignment = np.array([source.alignments(list(own)) for own in means])
        accuracy = np.array([rule_accuracy(record, pairs) for record in subject.clean])
        # Early windows miss words, which raises the null, so each window has its own.
        nulls = np.array([source.null([own[w] for own in means]) for w in range(len(stops))])
        control = [source.alignments(list(record.word_means[-1])) for record in source.controls()]
        drawn = [
            curve("energy", "model", stops, energy, POSITIVE),
            level("energy", "null, permuted words", stops, 1),
            curve("accuracy", "model", stops, accuracy, SHARE),
            curve("accuracy", "seen once", stops, seen_once(words, stops)),
            curve("accuracy", "seen twice", stops, seen_twice(words, stops)),
            curve("alignment", "model", stops, alignment, SHARE),
            curve("alignment", "previous-token control", stops, control, SHARE),
            curve("alignment", "null, 99th percentile", stops, nulls[:, 1]),
        ]
        curves.append(pd.concat(drawn).assign(graph=source.graph_name + " (pairs)" * pairs))
        columns = {
            "graph": source.graph_name,
            "alignment": alignment[:, -1],
            "energy": energy[:, -1],
            "accuracy_gain": accuracy[:, -1] - accuracy[:, 0],
            "control": np.array(control)[:, -1],
            **coverage(subject.clean),
            "null_mean": nulls[-1, 0],
            "null_99": nulls[-1, 1],
        }
        evidence.append(pd.DataFrame(columns))
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    graphs = table["graph"].nunique()
    figure, grid = panels(len(ROWS), graphs, height=5.6, sharex=True, sharey="row")
    for column, (graph, rows) in enumerate(table.groupby("graph", sort=False)):
        for axes, panel in zip(grid[column::graphs], ROWS, strict=True):
            draw_lines(axes, rows, panel, STYLES)
            axes.set_ylim(0, 1.25 if panel == "energy" else 1.03)
            if column == 0:
                axes.set_ylabel(ROWS[panel])
        grid[column].set_title(literal(str(graph)))
        context_axis(grid[column - graphs])
    shared_legend(figure, grid, columns=3 if graphs > 1 else 2)
    return figure


def _emergence(rows: pd.DataFrame) -> Claim:
    claim = judged(
        "With context, accuracy rises and the graph appears, neighbours lying close",
        mean_interval(rows["alignment"], SHARE),
        beyond_chance(rows),
        under("energy is below chance", rows["energy"], 1),
        over("accuracy has risen", rows["accuracy_gain"], margin=ACCURACY_MARGIN),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], rows["alignment"]),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def emergence(table: pd.DataFrame) -> Cases:
    return {graph: _emergence(rows) for graph, rows in cases_of(table, "graph")}


CLAIMS = {"emergence": emergence}

"""The spectrum with other words, and on another lattice

Every placement of the main study uses the same words, and a grid has a checkerboard mode that the
alternation of its colours could fill. Does power rise again among the rough modes with other words,
and on a triangular lattice, which has no checkerboard?

Each line is one of four lists that share no word, or fewer if the model lacks the nouns. List 1 has
the usual words. Power is the squared size of the word means along a mode, over the mean of all
modes, in the last window at the scored layer. A title has each list's alignment. Bands are 95%
intervals over word placements.
"""

import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk
from attention_spectra.metrics.graph_claims import coverage
from attention_spectra.metrics.spectra import (
    band_powers,
    largest_word_share,
    low_pass,
    power_curve,
)
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Cases, cases_of
from attention_spectra.plots.lines import Style, draw_lines, point_style, shared_legend
from attention_spectra.plots.spectra import power_axes
from attention_spectra.plots.theme import literal, panels


def design(graph: Graph, placement: int, rng: Generator, settings: Settings) -> Conditions:
    """One walk, read with the usual words, and with each whole list of the spare ones."""
    nodes, length = len(graph.words), settings["length"]
    words = [*settings["words"], *settings["spare_words"]]
    walk, order = random_walk(graph, length, int(rng.integers(2**32))), rng.permutation(nodes)
    last_window = context_windows(length, graph)[-1:]
    return {
        f"list-{index + 1}": Walks(
            walk, last_window, words=[words[index * nodes + place] for place in order]
        )
        for index in range(len(words) // nodes)
    }


def measure(sources: list[Source], _settings: Settings) -> Findings:
    curves, evidence = [], []
    for source in sources:
        modes = source.subject.modes
        for number in source.levels("list"):
            subject = Subject(source.graph, modes, source.records(f"list-{number}"))
            means = subject.scored_means(subject.clean)
            rows = power_curve(source.graph_name, f"list {number}", means, modes)
            curves.append(rows.assign(alignment=subject.scores.mean()))
            evidence.append(
                band_powers(means, modes).assign(
                    case=f"{source.graph_name}, list {number}",
                    alignment=subject.scores,
                    largest_word=[largest_word_share(placement) for placement in means],
                    **coverage(subject.clean),
                )
            )
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    graphs, lists = table["panel"].unique(), table["series"].unique()
    figure, grid = panels(1, len(graphs), height=2.8, sharey=True)
    styles: dict[str, Style] = {name: point_style(index) for index, name in enumerate(lists)}
    for axes, graph in zip(grid, graphs, strict=True):
        draw_lines(axes, table, graph, styles, markersize=2.5)
        alignments = table[table["panel"] == graph].groupby("series")["alignment"].first()
        axes.set_title(f"{literal(graph)}\nalignment {', '.join(f'{a:.2f}' for a in alignments)}")
    power_axes(grid)
    shared_legend(figure, grid)
    return figure


def low_pass_other_words(table: pd.DataFrame) -> Cases:
    return {case: low_pass(rows, "word means") for case, rows in cases_of(table, "case")}


CLAIMS = {"low-pass": low_pass_other_words}

"""Where does the geometry break?

The paper tries 1% of random jumps in the walk. How many can the geometry take?

Both measures are from the last window, with neighbours meaning those of the true graph. The layer
is scored at the lowest noise and then kept. Bands are 95% intervals over word placements, and
small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.random import Generator

from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import seed_for
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk
from attention_spectra.metrics.criteria import compared, judged
from attention_spectra.metrics.curves import curve, dotted, level
from attention_spectra.metrics.graph_claims import (
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.predictions import chance_accuracy, window_accuracy
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import draw_lines
from attention_spectra.plots.theme import panels


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """One walk for each probability of a random jump in `settings["levels"]`."""
    length, seed = settings["length"], seed_for("noise sweep", graph, placement, settings)
    last_window = context_windows(length, graph)[-1:]
    return {
        f"noise-{noise}": Walks(random_walk(graph, length, seed, noise), last_window)
        for noise in settings["levels"]
    }


def measure(sources: list[Source], settings: Settings) -> Findings:
    """Tabulate alignment and accuracy at each noise level. The evidence is the alignment."""
    (source,) = sources
    levels = settings["levels"]  # in rising order
    least_noisy = Subject(source.graph, source.subject.modes, source.records(f"noise-{levels[0]}"))
    evidence, accuracy, bigram_accuracy = [], [], []
    for noise in levels:
        records, controls = source.records(f"noise-{noise}"), source.controls(f"noise-{noise}")
        means = least_noisy.scored_means(records)
        columns = {
            "noise": noise,
            "alignment": source.alignments(means),
            "control": source.alignments([control.word_means[-1, -1] for control in controls]),
            **source.chance(means),
            **coverage(records),
        }
        evidence.append(pd.DataFrame(columns))
        accuracy.append([window_accuracy(record)[-1] for record in records])
        bigram_accuracy.append([window_accuracy(control)[-1] for control in controls])

    alignment = np.column_stack([rows["alignment"] for rows in evidence])
    control_alignment = np.column_stack([rows["control"] for rows in evidence])
    null_mean, null_99 = source.null(least_noisy.scored_means(least_noisy.clean))
    curves = [
        dotted("alignment", "model", levels, alignment, SHARE),
        curve("alignment", "previous-token control", levels, control_alignment, SHARE),
        level("alignment", "null, 99th percentile", levels, null_99),
        level("alignment", "null, mean", levels, null_mean),
        curve("accuracy", "model", levels, np.transpose(accuracy), SHARE),
        curve("accuracy", "bigram counter", levels, np.transpose(bigram_accuracy), SHARE),
        level("accuracy", "null, any word", levels, chance_accuracy(source.graph)),
    ]
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.8)
    labels = {"alignment": "Alignment", "accuracy": "Probability on neighbours"}
    for axes, (panel, label) in zip(grid, labels.items(), strict=True):
        draw_lines(axes, table, panel, marker="o")
        axes.set(xlabel="Noise ε", ylabel=label, ylim=(0, 1.03))
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure


def _judge_level(rows: pd.DataFrame) -> Claim:
    claim = judged(
        "Some of the graph shows through this share ε of random jumps",
        mean_interval(rows["alignment"], SHARE),
        beyond_chance(rows),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], rows["alignment"]),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def noise_tolerance(table: pd.DataFrame) -> Cases:
    """Judge, for each noise level, whether alignment is beyond chance."""
    levels = cases_of(table, "noise")
    return {f"ε = {float(noise):g}": _judge_level(rows) for noise, rows in levels}


CLAIMS = {"noise-tolerance": noise_tolerance}

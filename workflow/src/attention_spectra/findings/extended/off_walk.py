"""Is the geometry more than the previous token?

On a walk, the previous token is always a neighbour, so a state that merely remembers it draws the
graph. Has the model also stored the graph?

After the walk, the words are appended in random order, and their states are read there, where the
previous token says nothing. Left: the walk's last window. Right: the appended words. The control
adds the previous word's random embedding to a word's own. Bands are 95% intervals over word
placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import (
    appended_nodes,
    clean_and_shuffled,
    seed_for,
    walk_and_appended_windows,
)
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.graph_claims import (
    ALIGNMENT_MARGIN,
    ECHO,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.subject import layer_alignments
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import draw_lines, layer_axis, shared_legend
from attention_spectra.plots.theme import panels

ON_WALK, OFF_WALK = 0, 1  # the records' two windows


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """A walk followed by words in random order, whose previous token says nothing of the graph.

    The records keep each token's state in the walk's last window, which `bridge` needs.
    """
    length, seed = settings["length"], seed_for("off walk", graph, placement, settings)
    appended = appended_nodes(len(graph.words), length, seed)
    walk_length = length - len(appended)
    windows = walk_and_appended_windows(graph, walk_length, length)
    tokens = np.arange(*windows[ON_WALK])
    return {
        condition: Walks(np.append(walk, appended), windows, token_positions=tokens)
        for condition, walk in clean_and_shuffled(graph, walk_length, seed).items()
    }


def _panel_rows(source: Source, panel: str, window: int, control: Floats) -> pd.DataFrame:
    """Return one window's alignment by layer, with the nulls and the control's alignments."""
    subject = source.subject
    layers = np.arange(subject.alignments.shape[1])
    model = layer_alignments(subject.clean, source.target, window)
    shuffled = layer_alignments(subject.shuffled, source.target, window)
    null_mean, null_99 = source.null(subject.scored_means(subject.clean, window))
    curves = [
        curve(panel, "model", layers, model, SHARE),
        curve(panel, "shuffled walk", layers, shuffled, SHARE),
        level(panel, "previous-token control", layers, control, SHARE),
        level(panel, "null, 99th percentile", layers, null_99),
        level(panel, "null, mean", layers, null_mean),
    ]
    return pd.concat(curves)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate both windows. The evidence is from the layers that score best off the walk."""
    (source,) = sources
    subject = source.subject
    controls = source.controls()
    control_on_walk = layer_alignments(controls, source.target, ON_WALK)[:, -1]
    control_off_walk = layer_alignments(controls, source.target, OFF_WALK)[:, -1]
    tables = [
        _panel_rows(source, "on the walk", ON_WALK, control_on_walk),
        _panel_rows(source, "off the walk", OFF_WALK, control_off_walk),
    ]
    evidence = {
        "layer": subject.layers,
        "alignment": subject.scores,
        "on_walk": source.alignments(subject.scored_means(subject.clean, ON_WALK)),
        "shuffled": source.alignments(subject.scored_means(subject.shuffled, OFF_WALK)),
        "control": control_off_walk,
        **coverage(subject.clean),
        **source.chance(subject.scored_means(subject.clean, OFF_WALK)),
    }
    return pd.concat(tables), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.7, sharey=True)
    for axes, panel in zip(grid, table["panel"].unique(), strict=True):
        draw_lines(axes, table, panel)
        layer_axis(axes)
        axes.set(title=panel.capitalize(), ylim=(0, 1.02))
    grid[0].set_ylabel("Alignment")
    shared_legend(figure, grid)
    return figure


def off_walk(rows: pd.DataFrame) -> Claim:
    """Judge whether alignment off the walk beats chance, the shuffled walk and the control."""
    alignment = rows["alignment"]
    claim = judged(
        "The model has stored the graph: it shows even where the previous token says nothing",
        mean_interval(alignment, SHARE),
        beyond_chance(rows),
        over(
            "it is above the shuffled walk's",
            alignment - rows["shuffled"],
            margin=ALIGNMENT_MARGIN,
            name="the lead over the shuffled walk",
        ),
        over(
            "it is above the control's",
            alignment - rows["control"],
            margin=ALIGNMENT_MARGIN,
            name="the lead over the control",
        ),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], alignment),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"off-walk": off_walk}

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

from attention_spectra.findings.sources import Findings, Settings, Source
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
from attention_spectra.metrics.intervals import (
    SHARE,
    mean_interval,
)
from attention_spectra.metrics.subject import layer_alignments
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import draw_lines, layer_axis, shared_legend
from attention_spectra.plots.theme import panels

WINDOWS = {"on the walk": 0, "off the walk": 1}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, controls, curves = source.subject, source.controls(), []
    layers = np.arange(subject.alignments.shape[1])
    for panel, window in WINDOWS.items():
        control = layer_alignments(controls, source.target, window)[:, -1]
        null_mean, null_99 = source.null(subject.scored_means(subject.clean, window))
        curves += [
            curve(
                panel,
                "model",
                layers,
                layer_alignments(subject.clean, source.target, window),
                SHARE,
            ),
            curve(
                panel,
                "shuffled walk",
                layers,
                layer_alignments(subject.shuffled, source.target, window),
                SHARE,
            ),
            level(panel, "previous-token control", layers, control, SHARE),
            level(panel, "null, 99th percentile", layers, null_99),
            level(panel, "null, mean", layers, null_mean),
        ]
    evidence = {  # the scored layers and the last `control` and nulls are those off the walk
        "layer": subject.layers,
        "alignment": subject.scores,
        "on_walk": source.alignments(subject.scored_means(subject.clean, 0)),
        "shuffled": source.alignments(subject.scored_means(subject.shuffled)),
        "control": control,
        **coverage(subject.clean),
        "null_mean": null_mean,
        "null_99": null_99,
    }
    return pd.concat(curves), pd.DataFrame(evidence)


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
    own = rows["alignment"]
    claim = judged(
        "The model has stored the graph: it shows even where the previous token says nothing",
        mean_interval(own, SHARE),
        beyond_chance(rows),
        over("it is above the shuffled walk's", own - rows["shuffled"], margin=ALIGNMENT_MARGIN),
        over("it is above the control's", own - rows["control"], margin=ALIGNMENT_MARGIN),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control"], own),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"off-walk": off_walk}

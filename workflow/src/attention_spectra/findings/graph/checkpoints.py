"""Over the course of training

The paper studies finished models. At which point of training does a model begin to draw the graph,
and to predict along it?

Each point is a checkpoint's mean over word placements in the last window, at its own scored layer,
with a 95% band. Distance correlation is Pearson's, between the words' distances and the graph's.
Accuracy is the probability on the current word's neighbours. The control adds the previous word's
random embedding to each word's own, and predicts by counting pairs. The null is the highest of the
checkpoints' 99th percentiles with permuted words.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from attention_spectra.core.errors import listed, notice
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.comparison import CONTROL, best_measured, final_scores
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import SHARE, SIGNED_SHARE
from attention_spectra.metrics.measures import SCORES
from attention_spectra.plots.lines import SHARED, draw_lines, point_style, shared_legend
from attention_spectra.plots.theme import panels

LABELS = ["Alignment", "Own-word alignment", "Distance correlation", "Accuracy"]
NULLS = {"alignment": "word_means", "own_word_alignment": "own_means"}
WIDE = 30  # the ratio of steps beyond which their axis is logarithmic


def measure(sources: list[Source], settings: Settings) -> Findings:
    trained = [(s, *at) for s, at in zip(sources, settings["steps"], strict=True) if at]
    pairs = zip(sources, settings["steps"], strict=True)
    if lone := [source.model for source, at in pairs if source.parameters and not at]:
        notice(
            f"the plot of checkpoints leaves out {listed(lone)}: a line takes two or more steps of "
            "one training run"
        )
    runs, steps = (np.array([own[part] for own in trained]) for part in (1, 2))
    subjects = [source.subject for source, *_ in trained]
    scores = np.stack(list(map(final_scores, subjects)), axis=-1)  # (placement, score, checkpoint)
    control, curves = final_scores(best_measured(subjects), control=True), []
    for index, score in enumerate(SCORES):
        within = SIGNED_SHARE if score == "distance_correlation" else SHARE
        for run in dict.fromkeys(runs):
            own = runs == run
            curves.append(curve(score, run, steps[own], scores[:, index, own], within))
        curves.append(level(score, CONTROL, steps, control[:, index], within))
        if (field := NULLS.get(score)) and all(own.has_own_words for own in subjects) | (not index):
            nulls = [sources[0].null(own.scored_means(own.clean, field=field)) for own in subjects]
            curves.append(level(score, "null, 99th percentile", steps, np.max(nulls, axis=0)[1]))
    return pd.concat(curves), None


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=4.6, sharex=True)
    runs = [name for name in table["series"].unique() if name not in SHARED]
    # The third colour is the control's.
    styles = {str(name): point_style(index + (index > 1)) for index, name in enumerate(runs)}
    first, last = table.loc[table["x"] > 0, "x"].agg(["min", "max"])
    for axes, score, label in zip(grid, SCORES, LABELS, strict=True):
        draw_lines(axes, table, score, styles)
        if last <= WIDE * first:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        else:  # with a place for step 0
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(first)), linscale=0.6)
            axes.locator_params("x", numticks=4)
        axes.tick_params(labelbottom=True)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        lowest = table.loc[table["panel"] == score, ["y", "low"]].min().min()
        axes.set(xlabel="Training step", ylabel=label, ylim=(min(0, lowest) - 0.02, 1.02))
    shared_legend(figure, grid, columns=4)
    return figure

"""Over the course of training

The paper studies finished models. At which point of training does a model begin to draw the graph,
and to predict along it?

Each point is a checkpoint's mean over word placements in the last window, at its own scored layer,
with a 95% band. Distance correlation is Pearson's, between the words' distances and the graph's.
Accuracy is the probability on the current word's neighbours. Two controls learn nothing: the
previous-token control adds the previous word's random embedding to each word's own, and the bigram
counter predicts by counting pairs of words. The null is the highest of the checkpoints' 99th
percentiles with permuted words.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from attention_spectra.core.errors import listed, notice
from attention_spectra.findings.sources import Findings, Settings, Source, highest_null
from attention_spectra.metrics.comparison import (
    CONTROL_OF_SCORE,
    best_measured,
    control_scores,
    final_scores,
)
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.measures import RANGES, SCORES
from attention_spectra.plots.lines import SHARED, Style, draw_lines, point_style, shared_legend
from attention_spectra.plots.theme import INK, panels

LABELS = {
    "alignment": "Alignment",
    "own_word_alignment": "Own-word alignment",
    "distance_correlation": "Distance correlation",
    "accuracy": "Accuracy",
}
WIDE = 30  # the ratio of steps beyond which their axis is logarithmic


def measure(sources: list[Source], settings: Settings) -> Findings:
    """`settings["steps"]` has each source's training run and step, or None if it has neither."""
    checkpoints, runs, steps, left_out = [], [], [], []
    for source, run_and_step in zip(sources, settings["steps"], strict=True):
        if run_and_step:
            checkpoints.append(source)
            runs.append(run_and_step[0])
            steps.append(run_and_step[1])
        elif source.parameters:
            left_out.append(source.model)
    if left_out:
        notice(
            f"the plot of checkpoints leaves out {listed(left_out)}: a line needs two or more "
            "steps of one training run"
        )
    subjects = [source.subject for source in checkpoints]
    # (placement, score, checkpoint)
    scores = np.stack([final_scores(subject, subject.clean) for subject in subjects], axis=-1)
    reference = best_measured(subjects)
    controls = control_scores(reference, reference.control)
    nulls = {"alignment": highest_null(checkpoints, "word_means")}
    if all(subject.has_own_words for subject in subjects):
        nulls["own_word_alignment"] = highest_null(checkpoints, "own_means")
    curves = []
    for score in LABELS:
        index, within = SCORES.index(score), RANGES[score]
        for run in dict.fromkeys(runs):
            in_run = np.array(runs) == run
            x = np.array(steps)[in_run]
            curves.append(curve(score, run, x, scores[:, index, in_run], within))
        curves.append(level(score, CONTROL_OF_SCORE[score], steps, controls[:, index], within))
        if score in nulls:
            curves.append(level(score, "null, 99th percentile", steps, nulls[score]))
    return pd.concat(curves), None


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=4.6, sharex=True)
    runs = [name for name in table["series"].unique() if name not in SHARED]
    # The controls share a legend here, so they need different colours.
    styles: dict[str, Style] = {CONTROL_OF_SCORE["accuracy"]: {"color": INK}}
    for index, run in enumerate(runs):
        styles[str(run)] = point_style(index)
    first, last = table.loc[table["x"] > 0, "x"].agg(["min", "max"])
    for axes, (score, label) in zip(grid, LABELS.items(), strict=True):
        draw_lines(axes, table, score, styles)
        if last <= WIDE * first:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        else:  # unlike a log scale, symlog has a place for step 0
            axes.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(first)), linscale=0.6)
            axes.locator_params("x", numticks=4)
        axes.tick_params(labelbottom=True)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        lowest = table.loc[table["panel"] == score, ["y", "low"]].min().min()
        axes.set(xlabel="Training step", ylabel=label, ylim=(min(0, lowest) - 0.02, 1.02))
    shared_legend(figure, grid, columns=4)
    return figure

"""Errors in a noisy walk and in the model's predictions

The paper (Figure 4) says that when a few steps of the walk jump to a random word, its model,
Llama-3.1-8B, comes to make fewer wrong steps than its input contains.

Left: steps to a word that is not a neighbour, in a sliding window, for the input and for the
likeliest next token, on the noisy walk and on a clean one. If those two agree, the model's errors
are its own and not the noise's. Right: the
probability that the next token is a neighbour, over the whole vocabulary. The bigram counter only
tallies which word followed which. Bands are 95% intervals over word placements.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, under
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.predictions import (
    chance_accuracy,
    denoising_evidence,
    error_window,
    transition_errors,
    window_accuracy,
)
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import context_axis, draw_lines, shared_legend
from attention_spectra.plots.theme import SKY, panels

MOST_CLEAN_ERRORS = 0.05  # the share of wrong steps beyond which a model has not learnt the graph
POINTS = 100  # the sliding window is drawn at this many positions


def noise_table(
    subject: Subject, noisy: Sequence[Record], bigram: Sequence[Record]
) -> pd.DataFrame:
    """The figure's table, from the model's and the bigram counter's records of the noisy walks."""
    graph, width = subject.graph, error_window(subject.graph, noisy[0])
    steps = noisy[0].walks.shape[1] - len(graph.words) - 1
    ends = np.unique(np.linspace(width, steps, POINTS).round().astype(int))
    positions = ends + len(graph.words) + 1
    errors = {"input": [transition_errors(graph, record).of_input for record in noisy]}
    predictors = {"model": noisy, "model, clean walk": subject.clean, "bigram counter": bigram}
    for series, records in predictors.items():
        errors[series] = [transition_errors(graph, record).of_prediction for record in records]
    curves = []
    for series, placements in errors.items():
        totals = [np.cumsum([0, *is_error]) for is_error in placements]
        counts = [total[ends] - total[ends - width] for total in totals]
        curves.append(curve("errors", series, positions, counts, (0, width)).assign(window=width))
    contexts = subject.clean[0].windows[:, 1]
    for series, records in (
        ("model", subject.clean),
        ("shuffled walk", subject.shuffled),
        ("bigram counter", subject.control),
    ):
        accuracy = [window_accuracy(record) for record in records]
        curves.append(curve("accuracy", series, contexts, accuracy, SHARE))
    curves.append(level("accuracy", "null, any word", contexts, chance_accuracy(graph)))
    return pd.concat(curves)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    noisy, bigram = source.records("noisy"), source.controls("noisy")
    evidence = denoising_evidence(source.graph, noisy, bigram, source.subject.clean)
    return noise_table(source.subject, noisy, bigram), evidence


def draw(table: pd.DataFrame) -> Figure:
    figure, (errors, accuracy) = panels(1, 2, height=2.9)
    draw_lines(errors, table, "errors", {"model, clean walk": {"color": SKY}})
    window = table["window"].max()
    errors.set(
        title="Noisy walks",
        xlabel="Position (words)",
        ylabel=f"Steps off the graph in the last {window:.0f}",
        ylim=0,
    )
    draw_lines(accuracy, table, "accuracy", marker="o")
    context_axis(accuracy)
    accuracy.set(title="Clean walks", ylabel="Probability on neighbours", ylim=(0, 1.03))
    shared_legend(figure, [accuracy, errors], columns=3)
    return figure


def denoising(rows: pd.DataFrame) -> Claim:
    noise, window = rows["input_errors"], rows["window"].max()
    model_excess, bigram_excess = rows["model_errors"] - noise, rows["bigram_errors"] - noise
    excess = mean_interval(model_excess, (-window, window))
    on_clean, untestable = rows["clean_errors"].mean(), ""
    if not noise.any():
        untestable = "The input has no errors to correct: raise `walk.noise`."
    elif on_clean > max(noise.mean(), MOST_CLEAN_ERRORS * window):
        untestable = (
            f"The model makes {on_clean:.0f} errors in {window} steps of a clean walk, and the "
            f"noise adds only {noise.mean():.1f}. Only a model that has learnt the graph can test "
            "this."
        )
    return judged(
        "The model makes fewer errors than its noisy input (the paper's model is Llama-3.1-8B)",
        excess,
        under(
            f"model errors minus input errors in the last {window} steps is below 0",
            excess,
            name="the number of the model's errors minus the input's",
        ),
        null=0,
        control=compared("bigram counter", bigram_excess, model_excess, higher=False),
        unless=untestable,
    )


CONDITIONS = ["clean", "noisy", "shuffled"]
CLAIMS = {"denoising": denoising}

"""Errors in a noisy walk and in the model's predictions

The paper (Figure 4) says that when a few steps of the walk jump to a random word, its model,
Llama-3.1-8B, comes to make fewer wrong steps than its input contains.

Left: steps to a word that is not a neighbour, in a sliding window, for the input and for the
likeliest next token, on the noisy walk and on a clean one. If those two agree, the model's errors
are its own and not the noise's. The axis is linear up to 10 and logarithmic above. Right: the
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

POINTS = 100


def noise_table(
    subject: Subject, noisy: Sequence[Record], bigram: Sequence[Record]
) -> pd.DataFrame:
    graph, width = subject.graph, error_window(subject.graph, noisy[0])
    steps = noisy[0].walks.shape[1] - len(graph.words) - 1
    ends = np.unique(np.linspace(width, steps, POINTS).round().astype(int))
    curves = []
    for series, records, side in (
        ("input", noisy, 0),
        ("model", noisy, 1),
        ("model, clean walk", subject.clean, 1),
        ("bigram counter", bigram, 1),
    ):
        totals = [np.cumsum([0, *transition_errors(graph, record)[side]]) for record in records]
        counts = [total[ends] - total[ends - width] for total in totals]
        curves.append(
            curve("errors", series, ends + len(graph.words) + 1, counts, (0, width)).assign(
                window=width
            )
        )
    stops = subject.clean[0].windows[:, 1]
    readers = {
        "model": subject.clean,
        "shuffled walk": subject.shuffled,
        "bigram counter": subject.control,
    }
    for series, records in readers.items():
        curves.append(
            curve("accuracy", series, stops, [window_accuracy(r) for r in records], SHARE)
        )
    return pd.concat([*curves, level("accuracy", "null, any word", stops, chance_accuracy(graph))])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    noisy = source.records("noisy"), source.controls("noisy")
    return noise_table(source.subject, *noisy), denoising_evidence(
        source.graph, *noisy, source.subject.clean
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, (errors, accuracy) = panels(1, 2, height=2.9)
    draw_lines(errors, table, "errors", {"model, clean walk": {"color": SKY}})
    errors.set_yscale("symlog", linthresh=10)
    errors.yaxis.set_major_formatter("{x:g}")
    window = table["window"].max()
    errors.set(
        title="Noisy walks",
        xlabel="Position (words)",
        ylabel=f"Steps off the graph in the last {window:.0f}",
        ylim=(-0.5, max(window, 10)),
        yticks=[tick for tick in (0, 5, 10, 20, 50, 100, 200, 500) if tick <= max(window, 10)],
    )
    draw_lines(accuracy, table, "accuracy", marker="o")
    context_axis(accuracy)
    accuracy.set(title="Clean walks", ylabel="Probability on neighbours", ylim=(0, 1.03))
    shared_legend(figure, [accuracy, errors], columns=3)
    return figure


def denoising(rows: pd.DataFrame) -> Claim:
    noise, window = rows["input_errors"], rows["window"].max()
    excess = mean_interval(rows["model_errors"] - noise, (-window, window))
    unlearnt = (
        f"The model has not learnt the graph: it makes {rows['clean_errors'].mean():.0f} errors on "
        f"a clean walk, and {rows['model_errors'].mean():.0f} on a noisy one that has "
        f"{noise.mean():.1f}. So this says little about noise."
    )
    return judged(
        "The model makes fewer errors than its noisy input (the paper's model is Llama-3.1-8B)",
        excess,
        under(f"model errors minus input errors in the last {window} steps is below 0", excess),
        null=(rows["bigram_errors"] - noise).mean(),
        control=compared(
            "bigram counter", rows["bigram_errors"] - noise, rows["model_errors"] - noise, False
        ),
        note=unlearnt * bool(rows["clean_errors"].mean() > noise.mean()),
        unless="" if noise.any() else "The input has no errors to correct: raise `walk.noise`.",
    )


CLAIMS = {"denoising": denoising}

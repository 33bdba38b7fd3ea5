"""The paper's attention, put into the model

If the paper's attention is what matters, a model should work with nothing else. From some block on,
each head's attention is replaced by the paper's: even within the same word, its neighbours and the
other words, plus the sink, with that head's own shares.

The last point is the intact model, and the verdicts are on the replacement of the upper half. The
substitute is told the graph, so this shows what suffices there, and not how the model finds the
neighbours. With no preference, the neighbours' share is spread over all other words. Bands and bars
are 95% intervals over word placements, and small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.errors import LacksMeasure
from attention_spectra.core.interventions import SubstituteAttention
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import dotted, level
from attention_spectra.metrics.geometry import own_word_null
from attention_spectra.metrics.graph_claims import (
    ACCURACY_MARGIN,
    ALIGNMENT_MARGIN,
    beyond_chance,
    coverage,
    on_whole_graph,
    saturated,
    unskilled,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.outcomes import OUTCOMES, outcomes
from attention_spectra.metrics.predictions import chance_accuracy
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import (
    NULL_OR_PERCENTILE,
    Style,
    draw_lines,
    layer_axis,
    shared_legend,
)
from attention_spectra.plots.theme import BLUE, WINE, panels

NEEDS = ("attention",)
IDEAL, NO_PREFERENCE = "the paper's attention", "with no preference for neighbours"
STYLES: dict[str, Style] = {
    IDEAL: {"color": BLUE},
    NO_PREFERENCE: {"color": WINE, "linestyle": ""},
}
CONDITIONS = ["clean"]


def design(_graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """Substitute from each quarter of the depth on, and from the middle on without neighbours."""
    intact = settings["intact"].subject
    clean = intact.clean[placement]
    if "no_attention" in clean.source or intact.has_tokens_between_words:
        return {}
    shares = np.nan_to_num(clean.measured("attention_share")).round(4)

    def substituted(first: int, neighbours: bool) -> Walks:
        intervention = SubstituteAttention(first, shares[first:].tolist(), neighbours)
        return Walks(clean.walks, clean.windows, intervention)

    quarters = [len(shares) * quarter // 4 for quarter in range(4)]
    ideal = {f"ideal-{first}": substituted(first, neighbours=True) for first in quarters}
    return ideal | {f"indifferent-{quarters[2]}": substituted(quarters[2], neighbours=False)}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate the outcomes against the number of blocks that are left intact.

    The evidence is the outcomes with the upper half replaced. Its columns `intact_…` are the
    intact model's, and `flat_…` those of attention with no preference for neighbours.
    """
    (source,) = sources
    subject = source.subject
    if subject.has_tokens_between_words:
        raise LacksMeasure(
            "the paper's attention is defined for words of one token with none between them: "
            "leave out `prompt.separator` and `prompt.names`"
        )
    (middle,) = source.levels("indifferent")  # the first block of the upper half
    # This refuses old records, whose attention shares count the sinks unlike the substitute.
    subject.clean[0].measured("skipped")
    if np.isnan(subject.clean[0].measured("attention_share")[middle:]).all():
        raise LacksMeasure("the model's upper half has no softmax attention to replace")

    intact = outcomes(subject, subject.clean)
    no_preference = outcomes(subject, source.records(f"indifferent-{middle}"))
    by_intact_blocks = {
        blocks: outcomes(subject, source.records(f"ideal-{blocks}"))
        for blocks in source.levels("ideal")
    }
    all_blocks = subject.alignments.shape[1] - 1  # layer 0 is the embedding
    by_intact_blocks[all_blocks] = intact

    half_replaced = source.records(f"ideal-{middle}")
    _, alignment_99 = source.null(subject.scored_means(half_replaced))
    own_word_mean, own_word_99 = own_word_null(half_replaced, subject.layers, source.target)
    guess = chance_accuracy(source.graph)
    nulls = {"accuracy": guess, "alignment": alignment_99, "own_word_alignment": own_word_99}

    curves, intact_blocks = [], list(by_intact_blocks)
    for panel in OUTCOMES:
        values = np.column_stack([outcome[panel] for outcome in by_intact_blocks.values()])
        curves += [
            dotted(panel, IDEAL, intact_blocks, values, SHARE),
            dotted(panel, NO_PREFERENCE, [middle], no_preference[[panel]], SHARE),
            level(panel, "null", intact_blocks, nulls[panel]),
        ]
    evidence = by_intact_blocks[middle].join(
        [intact.add_prefix("intact_"), no_preference.add_prefix("flat_")]
    )
    return pd.concat(curves), evidence.assign(
        guess=guess, null_mean=own_word_mean, null_99=own_word_99, **coverage(subject.clean)
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.6)
    for axes, (panel, label) in zip(grid, OUTCOMES.items(), strict=True):
        draw_lines(axes, table, panel, STYLES, marker="o")
        layer_axis(axes)
        axes.set(xlabel="Blocks left intact", ylabel=label, ylim=(0, 1.02))
    grid[-1].lines[-1].set_label(NULL_OR_PERCENTILE)
    for axes in grid[:-1]:
        axes.lines[-1].set_label("_")
    shared_legend(figure, grid)
    return figure


def ideal_attention(rows: pd.DataFrame) -> Claim:
    """Judge whether accuracy and own-word alignment survive the replacement of the upper half."""
    loss = rows["intact_accuracy"] - rows["accuracy"]
    before, after = rows["intact_own_word_alignment"].mean(), rows["own_word_alignment"].mean()
    claim = judged(
        "With the paper's attention in its upper half, a model still predicts and stores the graph",
        mean_interval(rows["accuracy"], SHARE),
        under(
            f"accuracy (shown) falls by less than {ACCURACY_MARGIN}",
            loss,
            ACCURACY_MARGIN,
            name="the loss of accuracy",
        ),
        over(
            "it is above a guess's",
            rows["accuracy"] - rows["guess"],
            name="the lead in accuracy over a guess",
        ),
        beyond_chance(rows, "own-word alignment", "own_word_alignment"),
        null=rows["guess"].mean(),
        control=compared("substitute with no preference", rows["flat_accuracy"], rows["accuracy"]),
        note=f"The intact model's accuracy is {rows['intact_accuracy'].mean():.2f}. "
        f"Own-word alignment goes from {before:.2f} to {after:.2f}.",
        unless=saturated(rows["null_99"]) or unskilled(rows["intact_accuracy"], rows["guess"]),
    )
    return on_whole_graph(claim, rows)


def neighbour_attention_needed(rows: pd.DataFrame) -> Claim:
    """Judge whether own-word alignment and accuracy fall without the preference for neighbours."""
    ideal, flat = rows["own_word_alignment"], rows["flat_own_word_alignment"]
    loss = rows["accuracy"] - rows["flat_accuracy"]
    claim = judged(
        "Without its preference for neighbours, that attention loses the graph",
        mean_interval(flat, SHARE),
        over(
            "own-word alignment (shown) falls without it",
            ideal - flat,
            margin=ALIGNMENT_MARGIN,
            name="the loss of own-word alignment",
        ),
        over("accuracy falls too", loss, margin=ACCURACY_MARGIN, name="the loss of accuracy"),
        null=rows["null_mean"].mean(),
        control=compared("substitute with the preference", ideal, flat, higher=False),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {
    "ideal-attention": ideal_attention,
    "neighbour-attention-needed": neighbour_attention_needed,
}

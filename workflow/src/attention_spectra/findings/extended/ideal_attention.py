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

from attention_spectra.core.errors import LacksMeasure
from attention_spectra.findings.sources import Findings, Settings, Source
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
    Style,
    draw_lines,
    layer_axis,
    shared_legend,
)
from attention_spectra.plots.theme import (
    BLUE,
    RED,
    panels,
)

NEEDS = ("attention",)
STYLES: dict[str, Style] = {
    "the paper's attention": {"color": BLUE},
    "with no preference for neighbours": {"color": RED, "linestyle": ""},
}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    if source.subject.has_tokens_between_words:
        raise LacksMeasure(
            "the paper's attention is defined for words of one token with none between them: "
            "leave out `prompt.separator` and `prompt.names`"
        )
    subject, (middle,) = source.subject, source.levels("indifferent")
    subject.clean[0].measured("skipped")  # the shares must count the sinks as the substitute does
    if np.isnan(subject.clean[0].measured("attention_share")[middle:]).all():
        raise LacksMeasure("the model's upper half has no softmax attention to replace")
    ideal = {k: outcomes(subject, source.records(f"ideal-{k}")) for k in source.levels("ideal")}
    intact = ideal[subject.alignments.shape[1] - 1] = outcomes(subject, subject.clean)
    indifferent = outcomes(subject, source.records(f"indifferent-{middle}"))
    halved = source.records(f"ideal-{middle}")
    null_mean, null_99 = own_word_null(halved, subject.layers, source.target)
    nulls = chance_accuracy(source.graph), source.null(subject.scored_means(halved))[1], null_99
    curves, (papers, flat) = [], STYLES
    for name, null in zip(OUTCOMES, nulls, strict=True):
        swept = np.column_stack([own[name] for own in ideal.values()])
        curves += [
            dotted(name, papers, list(ideal), swept, SHARE),
            dotted(name, flat, [middle], indifferent[[name]], SHARE),
            level(name, "null", list(ideal), null),
        ]
    evidence = ideal[middle].join([intact.add_prefix("intact_"), indifferent.add_prefix("flat_")])
    return pd.concat(curves), evidence.assign(
        guess=nulls[0], null_mean=null_mean, null_99=null_99, **coverage(subject.clean)
    )


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.6)
    for axes, (panel, label) in zip(grid, OUTCOMES.items(), strict=True):
        draw_lines(axes, table, panel, STYLES, marker="o")
        layer_axis(axes)
        axes.set(xlabel="Blocks left intact", ylabel=label, ylim=(0, 1.02))
    shared_legend(figure, grid)
    return figure


def ideal_attention(rows: pd.DataFrame) -> Claim:
    loss = rows["intact_accuracy"] - rows["accuracy"]
    change = "from {intact_own_word_alignment:.2f} to {own_word_alignment:.2f}".format_map(
        rows.mean()
    )
    claim = judged(
        "With the paper's attention in its upper half, a model still predicts and stores the graph",
        mean_interval(rows["accuracy"], SHARE),
        under(f"accuracy (shown) falls by less than {ACCURACY_MARGIN}", loss, ACCURACY_MARGIN),
        over("it is above a guess's", rows["accuracy"] - rows["guess"]),
        beyond_chance(rows, "own-word alignment", "own_word_alignment"),
        null=rows["intact_accuracy"].mean(),
        control=compared("substitute with no preference", rows["flat_accuracy"], rows["accuracy"]),
        note=f"The null is the intact model. Own-word alignment goes {change}.",
        unless=saturated(rows["null_99"]) or unskilled(rows["intact_accuracy"], rows["guess"]),
    )
    return on_whole_graph(claim, rows)


def neighbour_attention_needed(rows: pd.DataFrame) -> Claim:
    own, flat = rows["own_word_alignment"], rows["flat_own_word_alignment"]
    loss = rows["accuracy"] - rows["flat_accuracy"]
    claim = judged(
        "Without its preference for neighbours, that attention loses the graph",
        mean_interval(flat, SHARE),
        over("own-word alignment (shown) falls without it", own - flat, margin=ALIGNMENT_MARGIN),
        over("accuracy falls too", loss, margin=ACCURACY_MARGIN),
        null=rows["null_mean"].mean(),
        control=compared("substitute with the preference", own, flat, higher=False),
        unless=saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {
    "ideal-attention": ideal_attention,
    "neighbour-attention-needed": neighbour_attention_needed,
}

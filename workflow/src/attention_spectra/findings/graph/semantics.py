"""Does the context erase what the words mean?

The paper says that, as the graph appears, the words' own meanings fade from their representations.

Meaning kept is the rank correlation between the words' distances in context and their distances
when each is read alone, among pairs equally far apart on the graph. The shuffled walk has the same
words, as often, without the graph. Bands and bars are 95% intervals over word placements, and small
dots are the placements.
"""

import math

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.criteria import compared, judged, shown, under
from attention_spectra.metrics.curves import curve, scores
from attention_spectra.metrics.graph_claims import CORRELATION_MARGIN, coverage, on_whole_graph
from attention_spectra.metrics.intervals import SIGNED_SHARE, mean_interval
from attention_spectra.metrics.measures import graph_distances
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import context_axis, draw_lines, draw_scores, shared_legend
from attention_spectra.plots.theme import NULL, panels


def semantic_correlation(means: Floats, alone: Floats, hops: Floats) -> float:
    """The rank correlation between the words' distances in context and when read `alone`.

    Ranks are centred among the pairs that are equally many `hops` apart, so that the graph itself
    adds nothing.
    """
    present = present_words(means) & present_words(alone)
    ranks = pd.DataFrame({"in": pdist(means[present]), "out": pdist(alone[present])}).rank()
    groups = squareform(hops[np.ix_(present, present)], checks=False)
    inside, outside = (ranks - ranks.groupby(groups).transform("mean")).to_numpy().T
    scale = np.linalg.norm(inside) * np.linalg.norm(outside)
    return float(inside @ outside / scale) if scale else math.nan


def meaning_kept(subject: Subject, records: list[Record], alone: Record | None) -> Floats:
    """The `semantic_correlation` at the scored layer, as (placement, window).

    `alone` is the record of each word read by itself. Without it, the embeddings are used.
    """
    hops, correlations = graph_distances(subject.graph), []
    for record, layer in zip(records, subject.layers, strict=True):
        if alone is None:
            meanings = record.word_means[0, -1]
        else:
            order = [alone.words.index(word) for word in record.words]
            meanings = alone.word_means[layer, 0, order]
        windows = record.word_means[layer]
        correlations.append([semantic_correlation(means, meanings, hops) for means in windows])
    return np.array(correlations)


def _is_sink(alone: Record) -> bool:
    """Whether a word that is read alone acts as an attention sink, which would hide its meaning.

    If the model's attention is unknown, a text's first token is assumed to be a sink.
    """
    if "no_attention" in alone.source:
        return not alone.measured("word_tokens").any()
    return not alone.counts.any() or np.nanmin(alone.measured("attention_share")[..., 2]) > 0.9999


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, (alone,) = source.subject, source.records("alone")
    is_sink = _is_sink(alone)
    contexts = subject.clean[0].windows[:, 1]
    model = meaning_kept(subject, subject.clean, None if is_sink else alone)
    shuffled = meaning_kept(subject, subject.shuffled, None if is_sink else alone)
    last_window = {"model": model[:, -1], "shuffled walk": shuffled[:, -1]}
    table = pd.concat(
        [
            curve("by context", "model", contexts, model, SIGNED_SHARE),
            curve("by context", "shuffled walk", contexts, shuffled, SIGNED_SHARE),
            scores("last window", last_window, SIGNED_SHARE),
        ]
    )
    evidence = {
        "kept": model[:, -1],
        "shuffled": shuffled[:, -1],
        "alone_is_sink": is_sink,
        "opening": model[:, 0],
    }
    return table, pd.DataFrame(evidence | coverage(subject.clean))


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_context, last) = panels(1, 2, height=2.5, width_ratios=[2, 1], sharey=True)
    draw_lines(by_context, table, "by context", marker="o")
    draw_scores(last, table, "last window")
    by_context.set(ylabel="Meaning kept (rank correlation)", title="Scored layer")
    shared_legend(figure, [by_context])
    last.set_title("Last window")
    context_axis(by_context)
    for axes in (by_context, last):
        axes.axhline(0, **NULL)
    return figure


def semantics_suppressed(rows: pd.DataFrame) -> Claim:
    note = f"In the opening list, the meaning kept was {shown(rows['opening'].mean())}."
    if rows["alone_is_sink"].any():
        note += " A word read alone would be a sink, so the embeddings stand for the meanings."
    claim = judged(
        "A walk on the graph leaves less of the words' own meaning than a shuffled one",
        mean_interval(rows["kept"], SIGNED_SHARE),
        under(
            "the meaning kept in the last window is below the shuffled walk's",
            rows["kept"] - rows["shuffled"],
            margin=CORRELATION_MARGIN,
            name="the meaning kept, minus that on a shuffled walk,",
        ),
        null=rows["shuffled"].mean(),
        control=compared("shuffled walk", rows["shuffled"], rows["kept"], higher=False),
        note=note,
    )
    return on_whole_graph(claim, rows)


CONDITIONS = ["clean", "shuffled", "alone"]
CLAIMS = {"semantics-suppressed": semantics_suppressed}

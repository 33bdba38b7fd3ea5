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
    """The rank correlation between word distances in and out of context, within each graph
    distance."""
    present = present_words(means) & present_words(alone)
    ranks = pd.DataFrame({"in": pdist(means[present]), "out": pdist(alone[present])}).rank()
    groups = squareform(hops[np.ix_(present, present)], checks=False)
    inside, outside = (ranks - ranks.groupby(groups).transform("mean")).to_numpy().T
    scale = np.linalg.norm(inside) * np.linalg.norm(outside)
    return float(inside @ outside / scale) if scale else math.nan


def meaning_kept(subject: Subject, records: list[Record], alone: Record | None) -> Floats:
    """(placement, window), at the scored layer. With no words read `alone`, their embeddings."""
    hops, kept = graph_distances(subject.graph), []
    for record, layer in zip(records, subject.layers, strict=True):
        own = record.word_means[0, -1]
        if alone:
            own = alone.word_means[layer, 0, [alone.words.index(word) for word in record.words]]
        kept.append([semantic_correlation(z, own, hops) for z in record.word_means[layer]])
    return np.array(kept)


def _is_sink(alone: Record) -> bool:
    """Where attention cannot show it, a text's first token is taken for one."""
    if "no_attention" in alone.source:
        return not alone.measured("word_tokens").any()
    return not alone.counts.any() or np.nanmin(alone.measured("attention_share")[..., 2]) > 0.9999


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, (alone,) = source.subject, source.records("alone")
    is_sink = _is_sink(alone)
    kept = {
        name: meaning_kept(subject, records, None if is_sink else alone)
        for name, records in (("model", subject.clean), ("shuffled walk", subject.shuffled))
    }
    stops, late = subject.clean[0].windows[:, 1], {name: own[:, -1] for name, own in kept.items()}
    curves = [curve("by context", name, stops, own, SIGNED_SHARE) for name, own in kept.items()]
    evidence = {"kept": late["model"], "shuffled": late["shuffled walk"], "alone_is_sink": is_sink}
    evidence["opening"] = kept["model"][:, 0]
    table = pd.concat([*curves, scores("last window", late, SIGNED_SHARE)])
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
    lower = "the meaning kept in the last window is below the shuffled walk's"
    claim = judged(
        "A walk on the graph leaves less of the words' own meaning than a shuffled one",
        mean_interval(rows["kept"], SIGNED_SHARE),
        under(lower, rows["kept"] - rows["shuffled"], margin=CORRELATION_MARGIN),
        null=rows["shuffled"].mean(),
        control=compared("shuffled walk", rows["shuffled"], rows["kept"], higher=False),
        note=f"In the opening list it was {shown(rows['opening'].mean())}."
        + " A word read alone would be a sink, so the embeddings stand for the meanings."
        * bool(rows["alone_is_sink"].any()),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"semantics-suppressed": semantics_suppressed}

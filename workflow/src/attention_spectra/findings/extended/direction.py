"""Does a word take in those before it, or those after it?

The paper's graphs have no direction, so a word's neighbours both precede and follow it. On a
one-way graph they part: attention to the previous token would store a word's predecessors in its
state, and an induction head its successors.

Words that take in their predecessors come to resemble the words with the same predecessors, and
likewise for successors. Likeness is how often such a pair has a larger cosine than an unrelated
pair, so chance is a half. The top row checks this on planted states. On the walk, a mere echo of
the previous token passes for stored predecessors, so claims are judged off it, on words appended in
random order. Attention is the mean over a block's heads. Its null keeps a head's attention to
itself, the previous token and the sink, and spreads the rest evenly. Bands and bars are 95%
intervals over word placements.
"""

from collections.abc import Iterator
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.trial import Trial
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.chains import row_shares
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.arrows import SIDES, attention_by_side
from attention_spectra.metrics.criteria import Condition, compared, judged, over, under
from attention_spectra.metrics.curves import curve, dotted
from attention_spectra.metrics.graph_claims import ECHO
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.subject import held_out_layers
from attention_spectra.metrics.verdicts import Cases, Claim, Verdict
from attention_spectra.plots.bands import banded_panels
from attention_spectra.plots.lines import (
    BY_SIDE,
    draw_lines,
    draw_points,
    draw_replicates,
    layer_axis,
)
from attention_spectra.plots.theme import NULL
from attention_spectra.synthetic.controls import DIMENSION, echo_states, random_embeddings

PLANTED = {
    "predecessors": "Predecessors, and echo",
    "successors": "Successors, and echo",
    "echo": "Echo alone",
    "nothing": "Nothing",
}
WINDOWS = ("on the walk", "off the walk")
CHANCE, MARGIN, FOUND = 0.5, 0.1, 0.75


def likeness(means: Floats, graph: Graph) -> list[float]:
    """For each side, how often two words that share a neighbour on that side alone have a larger
    cosine than two that share none. Words that are joined are left out: their inner product is
    the same whichever took in the other."""
    present, arrows = present_words(means), (graph.adjacency > 0).astype(float)
    centred = np.nan_to_num(means - means[present].mean(axis=0, dtype=float))
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-30)
    cosines = unit @ unit.T
    apart = np.triu((graph.flow == 0) & np.outer(present, present), 1)
    before, after = arrows.T @ arrows > 0, arrows @ arrows.T > 0
    others = np.sort(cosines[apart & ~before & ~after])

    def share_above(own: Floats) -> float:
        below = sum(np.searchsorted(others, own, side).sum() for side in ("left", "right"))
        return float(below / (2 * own.size * others.size or np.nan))

    return [share_above(cosines[apart & own]) for own in (before & ~after, after & ~before)]


def planted_means(graph: Graph, trial: Trial, mixed: str, seed: int) -> Floats:
    """(window, word, dimension). Twice, each word averages itself with its neighbours on one side,
    if one is `mixed` in. Unless that is nothing, a token then adds the previous one's state."""
    words, arrows = len(graph.words), graph.adjacency
    side = {"predecessors": arrows.T, "successors": arrows}.get(mixed, np.eye(words))
    step = (np.eye(words) + row_shares(side)) / 2
    stored, (walk,) = step @ step @ random_embeddings(words, seed), trial.walks
    sums = Sums(windows_of(trial.walks, trial.windows, words), 1, DIMENSION, float)
    own, echoing = echo_states(stored, walk, np.arange(len(walk)))
    sums.add([own if mixed == "nothing" else echoing])
    return np.asarray(sums.pooled()["word_means"][0])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    graph, records, curves, evidence = source.graph, source.records(), [], {}
    for mixed in PLANTED:
        means = (
            planted_means(graph, t, mixed, source.seed_of("planted", t)) for t in source.trials()
        )
        found = np.array([[likeness(z, graph) for z in own] for own in means])
        for k, side in enumerate(SIDES):
            curves.append(dotted(f"planted {mixed}", side, [0, 1], found[..., k], SHARE))
            evidence[f"{side}_if_{mixed}"] = found[:, -1, k]
    # (placement, layer, window, side)
    found = np.array([[[likeness(z, graph) for z in at] for at in r.word_means] for r in records])
    for k, side in enumerate(SIDES):
        for w, window in enumerate(WINDOWS):
            curves.append(curve(window, side, range(found.shape[1]), found[..., w, k], SHARE))
        evidence[f"{side}_layer"] = layers = held_out_layers(found[..., -1, k])
        evidence[side] = found[np.arange(len(found)), layers, -1, k]
    curves += attention_by_side(records, "attention")
    if reason := records[0].source.get("no_attention"):
        curves.append(pd.DataFrame({"panel": ["no attention"], "series": reason}))
    return pd.concat(curves), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, (planted, (*by_layer, attention)) = banded_panels(
        ("Planted states", 2.0, [1] * len(PLANTED)),
        ("Language model", 2.65, [1, 1, 1]),
    )
    for axes, mixed in zip(planted, PLANTED, strict=True):
        for side, shift in zip(SIDES, (-0.15, 0.15), strict=True):
            rows = table[table["panel"].str.startswith(f"planted {mixed}")]
            rows = rows.assign(x=rows["x"] + shift)[rows["series"] == side]
            means = rows["panel"] == f"planted {mixed}"
            draw_points(axes, rows[means], **BY_SIDE[side], marker="os"[shift > 0])
            draw_replicates(axes, rows.assign(x=rows["x"] - 0.1)[~means], BY_SIDE[side]["color"])
        axes.set_xticks([0, 1], ["On", "Off"])
        axes.set(title=PLANTED[mixed], xlabel="On or off the walk", xlim=(-0.5, 1.5))
    for axes, window in zip(by_layer, WINDOWS, strict=True):
        draw_lines(axes, table, window, BY_SIDE)
        layer_axis(axes)
        axes.set_title(window.capitalize())
    for axes in (*planted, *by_layer):
        axes.axhline(CHANCE, **NULL)
        axes.set_ylim(-0.03, 1.03)
    for axes in (planted[0], by_layer[0]):
        axes.set_ylabel("Likeness")
    draw_lines(attention, table, "attention", BY_SIDE)
    layer_axis(attention)
    attention.set(title="Attention", xlabel="Block", ylabel="Share of attention", ylim=0)
    for reason in table.loc[table["panel"] == "no attention", "series"]:
        attention.set_axis_off()
        said = fill(f"Not drawn, because {reason}", 28)
        attention.text(0.5, 0.5, said, ha="center", va="center", transform=attention.transAxes)
    legend = (attention if attention.lines else by_layer[0]).get_legend_handles_labels()
    attention.figure.legend(*legend, loc="outside lower center", ncols=4)
    return figure


def _planted_conditions(rows: pd.DataFrame) -> Iterator[Condition]:
    for side in SIDES:
        likeness_by = f"the likeness by {side} is"
        yield over(f"{likeness_by} above {FOUND} where planted", rows[f"{side}_if_{side}"], FOUND)
        others = [rows[f"{side}_if_{mixed}"] for mixed in PLANTED if mixed != side]
        highest = max(others, key=lambda own: own.mean())
        yield under(f"{likeness_by} below {FOUND} in the highest other case", highest, FOUND)


def direction_identified(rows: pd.DataFrame) -> Claim:
    right = sum(rows[f"{side}_if_{side}"] for side in SIDES) / 2
    echo = sum(rows[f"{side}_if_echo"] for side in SIDES) / 2
    return judged(
        "The test finds planted predecessors and planted successors, and neither in an echo",
        mean_interval(right, SHARE),
        *_planted_conditions(rows),
        null=CHANCE,
        control=compared(ECHO, echo, right),
        unless="This graph has no words that share neighbours on one side alone: try kautz-12."
        * bool(np.isnan(right).all()),
    )


def _takes_in(rows: pd.DataFrame, side: str) -> Claim:
    own, echo = rows[side], rows[f"{side}_if_echo"]
    return judged(
        f"A word's state takes in its {side}",
        mean_interval(own, SHARE),
        over(f"the likeness of words that share {side} is above a half", own, CHANCE, MARGIN),
        over("it is above the control's", own - echo, margin=MARGIN),
        null=CHANCE,
        control=compared(ECHO, echo, own),
        note=f"The median scored layer is {rows[f'{side}_layer'].median():g}.",
        unless="The test is not shown to work on this graph: see `direction-identified`."
        * (direction_identified(rows).verdict != Verdict.HOLDS),
    )


def direction(rows: pd.DataFrame) -> Cases:
    return {side: _takes_in(rows, side) for side in SIDES}


CLAIMS = {"direction-identified": direction_identified, "direction": direction}

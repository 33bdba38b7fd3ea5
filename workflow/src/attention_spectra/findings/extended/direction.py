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

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import (
    appended_nodes,
    seed_for,
    walk_and_appended_windows,
)
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.chains import row_shares
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.arrows import SIDES, attention_by_side
from attention_spectra.metrics.criteria import Condition, compared, judged, over, under
from attention_spectra.metrics.curves import REPLICATES, curve, dotted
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

# What is planted in the made-up states that check the test, with each panel's title.
PLANTED = {
    "predecessors": "Predecessors, and echo",
    "successors": "Successors, and echo",
    "echo": "Echo alone",
    "nothing": "Nothing",
}
WINDOWS = ("on the walk", "off the walk")
OFF_WALK = -1  # the index of the window on which claims are judged
CHANCE = 0.5  # the likeness of unrelated words
MARGIN = 0.1  # a smaller difference in likeness counts as none
DETECTED = 0.75  # a planted side must score above this, and any other below it
MARKERS = {"predecessors": "o", "successors": "s"}


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """A walk followed by words in random order. It has no opening list, which has a direction."""
    nodes, length = len(graph.words), settings["length"]
    seed = seed_for("one way", graph, placement, settings)
    appended = appended_nodes(nodes, length, seed)
    walk_length = length - len(appended)
    walk = random_walk(graph, nodes + walk_length, seed)[nodes:]
    windows = walk_and_appended_windows(graph, walk_length, length)
    return {"clean": Walks(np.append(walk, appended), windows)}


def _share_larger(values: Floats, others: Floats) -> float:
    """Return the share of pairs in which the value exceeds the other. A tie counts as a half."""
    pairs = values.size * others.size
    if not pairs:
        return np.nan
    others = np.sort(others)
    smaller = np.searchsorted(others, values, "left").sum()
    smaller_or_equal = np.searchsorted(others, values, "right").sum()
    return float((smaller + smaller_or_equal) / (2 * pairs))


def likeness(means: Floats, graph: Graph) -> list[float]:
    """Return the likeness of (word, dimension) means by predecessors, and by successors.

    A side's likeness is how often two words that share a neighbour on that side alone have a
    larger cosine than two words that share none. Pairs that an edge joins are left out, because
    their inner product is the same whichever word took in the other.
    """
    present = present_words(means)
    centred = np.nan_to_num(means - means[present].mean(axis=0, dtype=float))
    unit = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-30)
    cosines = unit @ unit.T

    arrows = (graph.adjacency > 0).astype(float)
    not_joined = np.triu((graph.flow == 0) & np.outer(present, present), 1)
    share_predecessor, share_successor = arrows.T @ arrows > 0, arrows @ arrows.T > 0
    unrelated = cosines[not_joined & ~share_predecessor & ~share_successor]
    return [
        _share_larger(cosines[not_joined & share_predecessor & ~share_successor], unrelated),
        _share_larger(cosines[not_joined & share_successor & ~share_predecessor], unrelated),
    ]


def planted_means(graph: Graph, trial: Trial, planted: str, seed: int) -> Floats:
    """Return the (window, word, dimension) means of made-up states on the trial's walk.

    `planted` is a key of `PLANTED`. If it names a side, each word's random embedding is twice
    averaged with its neighbours' on that side. Unless it is "nothing", each token then adds the
    previous token's state, which is the echo.
    """
    words = len(graph.words)
    if planted == "predecessors":
        neighbours = graph.adjacency.T
    elif planted == "successors":
        neighbours = graph.adjacency
    else:
        neighbours = np.eye(words)
    averaging = (np.eye(words) + row_shares(neighbours)) / 2
    embeddings = averaging @ averaging @ random_embeddings(words, seed)

    (walk,) = trial.walks
    without_echo, with_echo = echo_states(embeddings, walk, np.arange(len(walk)))
    sums = Sums(windows_of(trial.walks, trial.windows, words), 1, DIMENSION, float)
    sums.add([without_echo if planted == "nothing" else with_echo])
    return np.asarray(sums.pooled()["word_means"][0])


def _planted_likeness(source: Source, planted: str) -> Floats:
    """Return the likeness of planted states, as (placement, window, side)."""
    by_placement = []
    for trial in source.trials():
        windows = planted_means(source.graph, trial, planted, source.seed_of("planted", trial))
        by_placement.append([likeness(means, source.graph) for means in windows])
    return np.array(by_placement)


def _model_likeness(record: Record, graph: Graph) -> Floats:
    """Return the likeness of a record's word means, as (layer, window, side)."""
    return np.array([[likeness(means, graph) for means in layer] for layer in record.word_means])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate likeness and attention. The evidence is each placement's likeness off the walk.

    The evidence column `<side>` is the model's, and `<side>_if_<planted>` that of planted states.
    """
    (source,) = sources
    curves, evidence = [], {}
    for planted in PLANTED:
        by_side = np.moveaxis(_planted_likeness(source, planted), -1, 0)
        for side, values in zip(SIDES, by_side, strict=True):  # (placement, window)
            curves.append(dotted(f"planted {planted}", side, [0, 1], values, SHARE))
            evidence[f"{side}_if_{planted}"] = values[:, OFF_WALK]

    records = source.records()
    likeness = np.array([_model_likeness(record, source.graph) for record in records])
    by_side = np.moveaxis(likeness, -1, 0)
    for side, values in zip(SIDES, by_side, strict=True):  # (placement, layer, window)
        for window, panel in enumerate(WINDOWS):
            curves.append(curve(panel, side, range(values.shape[1]), values[..., window], SHARE))
        layers = held_out_layers(values[..., OFF_WALK])
        evidence[f"{side}_layer"] = layers
        evidence[side] = values[np.arange(len(records)), layers, OFF_WALK]

    curves += attention_by_side(records, "attention")
    if reason := records[0].source.get("no_attention"):
        curves.append(pd.DataFrame({"panel": ["no attention"], "series": reason}))
    return pd.concat(curves), pd.DataFrame(evidence)


def _draw_planted(axes: Axes, table: pd.DataFrame, planted: str) -> None:
    """Draw both sides' likeness for one kind of planted states, on and off the walk."""
    panel = f"planted {planted}"
    for side, shift in zip(SIDES, (-0.15, 0.15), strict=True):
        rows = table[table["series"] == side]
        rows = rows.assign(x=rows["x"] + shift)
        draw_points(axes, rows[rows["panel"] == panel], **BY_SIDE[side], marker=MARKERS[side])
        replicates = rows[rows["panel"] == panel + REPLICATES]
        draw_replicates(axes, replicates.assign(x=replicates["x"] - 0.1), BY_SIDE[side]["color"])
    axes.set_xticks([0, 1], ["On", "Off"])
    axes.set(title=PLANTED[planted], xlabel="On or off the walk", xlim=(-0.5, 1.5))


def _draw_attention(axes: Axes, table: pd.DataFrame) -> None:
    """Draw the attention to each side by block, or write why it was not measured."""
    draw_lines(axes, table, "attention", BY_SIDE)
    layer_axis(axes)
    axes.set(title="Attention", xlabel="Block", ylabel="Share of attention", ylim=0)
    for reason in table.loc[table["panel"] == "no attention", "series"]:
        axes.set_axis_off()
        message = fill(f"Not drawn, because {reason}", 28)
        axes.text(0.5, 0.5, message, ha="center", va="center", transform=axes.transAxes)


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_planted, (*by_window, attention)) = banded_panels(
        ("Planted states", 2.0, [1] * len(PLANTED)),
        ("Language model", 2.65, [1, 1, 1]),
    )
    for axes, planted in zip(by_planted, PLANTED, strict=True):
        _draw_planted(axes, table, planted)
    for axes, window in zip(by_window, WINDOWS, strict=True):
        draw_lines(axes, table, window, BY_SIDE)
        layer_axis(axes)
        axes.set_title(window.capitalize())
    for axes in (*by_planted, *by_window):
        axes.axhline(CHANCE, **NULL)
        axes.set_ylim(-0.03, 1.03)
    for axes in (by_planted[0], by_window[0]):
        axes.set_ylabel("Likeness")
    _draw_attention(attention, table)
    with_all_series = attention if attention.lines else by_window[0]
    handles, labels = with_all_series.get_legend_handles_labels()
    attention.figure.legend(handles, labels, loc="outside lower center", ncols=4)
    return figure


def _detected_only_where_planted(rows: pd.DataFrame, side: str) -> list[Condition]:
    """Return the conditions that a side's likeness is high where it was planted, and only there."""
    elsewhere = [rows[f"{side}_if_{planted}"] for planted in PLANTED if planted != side]
    name = f"the likeness by {side}"
    return [
        over(
            f"{name} is above {DETECTED} where planted",
            rows[f"{side}_if_{side}"],
            DETECTED,
            name=f"{name}, where they are planted,",
        ),
        under(
            f"{name} is below {DETECTED} in the highest other case",
            max(elsewhere, key=pd.Series.mean),
            DETECTED,
            name=f"{name}, where they are not planted,",
        ),
    ]


def direction_identified(rows: pd.DataFrame) -> Claim:
    """Judge whether the likeness tells planted predecessors, successors and an echo apart."""
    where_planted = sum(rows[f"{side}_if_{side}"] for side in SIDES) / 2
    echo = sum(rows[f"{side}_if_echo"] for side in SIDES) / 2
    untestable = ""
    if np.isnan(where_planted).all():
        untestable = (
            "This graph has no words that share neighbours on one side alone: try kautz-12."
        )
    return judged(
        "The test finds planted predecessors and planted successors, and neither in an echo",
        mean_interval(where_planted, SHARE),
        *_detected_only_where_planted(rows, "predecessors"),
        *_detected_only_where_planted(rows, "successors"),
        null=CHANCE,
        control=compared(ECHO, echo, where_planted),
        unless=untestable,
    )


def _takes_in(rows: pd.DataFrame, side: str) -> Claim:
    model, echo = rows[side], rows[f"{side}_if_echo"]
    untestable = ""
    if direction_identified(rows).verdict != Verdict.HOLDS:
        untestable = "The test is not shown to work on this graph: see `direction-identified`."
    return judged(
        f"A word's state takes in its {side}",
        mean_interval(model, SHARE),
        over(
            f"the likeness of words that share {side} is above a half",
            model,
            CHANCE,
            MARGIN,
            name=f"the likeness by {side}",
        ),
        over(
            "it is above the control's",
            model - echo,
            margin=MARGIN,
            name="the lead over the control",
        ),
        null=CHANCE,
        control=compared(ECHO, echo, model),
        note=f"The median scored layer is {rows[f'{side}_layer'].median():g}.",
        unless=untestable,
    )


def direction(rows: pd.DataFrame) -> Cases:
    """Judge, for each side, whether the model's likeness beats chance and an echo's."""
    return {side: _takes_in(rows, side) for side in SIDES}


CLAIMS = {"direction-identified": direction_identified, "direction": direction}

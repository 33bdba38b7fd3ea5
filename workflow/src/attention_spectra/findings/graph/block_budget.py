"""Which parts of the model write the graph?

Each block adds two things to a token's state: what its attention gathers, and the output of its
feed-forward part. The paper says that it is attention that favours the graph's low modes.

A gain is the change in the logarithm of the low modes' power over the high modes', in the last
window. The parts' gains add up to the block's, and the heads' to the attention's. Left: the sums up
to each layer. Middle: the totals, with a small dot for each placement, and the gain of the own-word
states up to the scored layer, which leaves out any echo of the previous word. Right: each head's
mean gain, with the largest ringed. Bands and bars are 95% intervals over word placements. A hybrid
model's blocks without attention are shown whole, as other blocks.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.arrows import inseparable, lost_to_previous_word
from attention_spectra.metrics.criteria import compared, judged, over, sentences, shown
from attention_spectra.metrics.curves import curve, scores
from attention_spectra.metrics.energy import low_log_odds, mode_power
from attention_spectra.metrics.graph_claims import (
    blind_head_note,
    coverage,
    high_modes,
    neighbour_leads,
    on_whole_graph,
    seeks_neighbours,
    without_high_modes,
)
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.own_words import own_word_states, undetermined_note
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import (
    Style,
    draw_lines,
    draw_scores,
    layer_axis,
    shared_legend,
)
from attention_spectra.plots.theme import (
    BLUE,
    INK,
    NULL,
    OLIVE,
    OWN_WORD_COLOUR,
    SHUFFLED_COLOUR,
    UNMEASURED,
    WINE,
    panels,
)

NEEDS = ("attention", "budget")
TOP_HEADS = 3  # this many heads with the largest gains are ringed and named
GAIN_MARGIN = 0.1  # a smaller gain counts as none
STYLES: dict[str, Style] = {
    "attention": {"color": BLUE},
    "feed-forward": {"color": WINE},
    "attention, shuffled": {"color": SHUFFLED_COLOUR, "linestyle": "--"},
    "other blocks": {"color": OLIVE},
    "own-word states": {"color": OWN_WORD_COLOUR},
    "whole blocks": {"color": INK, "linewidth": 0.8},
}


def part_gains(records: list[Record], modes: Spectrum) -> Floats:
    """The gains of attention, of the feed-forward part, and of blocks that cannot be split.

    The result is (part, placement, block), and the three parts add up to each block's gain.
    """
    odds = low_log_odds(np.array([record.measured("block_power") for record in records]), modes)
    before, after_attention, after_block = odds[..., 0], odds[..., 1], odds[..., 2]
    is_split = np.array([np.isin(np.arange(odds.shape[1]), record.budgeted) for record in records])
    return np.array(
        [
            np.where(is_split, after_attention - before, 0),
            np.where(is_split, after_block - after_attention, 0),
            np.where(is_split, 0, after_block - before),
        ]
    )


def _head_rows(records: list[Record]) -> pd.DataFrame:
    """A row for each head, with its mean gain over placements."""
    gains = np.mean([record.measured("head_gain") for record in records], axis=0)
    block, head = np.indices(gains.shape).reshape(2, -1)
    return pd.DataFrame({"panel": "heads", "layer": block + 1, "head": head, "gain": gains.ravel()})


def _own_word_gains(subject: Subject, modes: Spectrum) -> Floats:
    """Each placement's gain of the own-word states, from the embedding to its scored layer."""
    gains = []
    for record, layer in zip(subject.clean, subject.layers, strict=True):
        states = own_word_states(record, -1, subject.modes.coordinates)
        power = np.array([mode_power(states[0], modes), mode_power(states[layer], modes)])
        before, after = low_log_odds(power, modes)
        gains.append(after - before)
    return np.array(gains)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    subject, modes = sources[0].subject, spectrum(sources[0].graph)
    attention, forward, others = part_gains(subject.clean, modes)
    shuffled = part_gains(subject.shuffled, modes)[0]
    parts = {"attention": attention, "feed-forward": forward, "attention, shuffled": shuffled}
    if others.any():
        parts["other blocks"] = others
    layers = np.arange(attention.shape[1]) + 1
    curves = [
        curve("by layer", name, layers, gains.cumsum(axis=1))
        for name, gains in (parts | {"whole blocks": attention + forward + others}).items()
    ]
    totals = {name: gains.sum(axis=1) for name, gains in parts.items()}
    totals["own-word states"] = _own_word_gains(subject, modes)
    heads = _head_rows(subject.clean)
    top_heads = ", ".join(
        f"{row['gain']:.2f} (layer {row['layer']}, head {row['head']})"
        for row in heads.nlargest(TOP_HEADS, "gain").to_dict("records")
    )
    evidence = totals | coverage(subject.clean) | high_modes(modes) | {"top_heads": top_heads}
    evidence |= lost_to_previous_word(subject) | neighbour_leads(subject.clean)
    return pd.concat([*curves, scores("totals", totals), heads]), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_layer, totals, heads) = panels(1, 3, height=2.7, width_ratios=[1.05, 1.55, 0.95])
    draw_lines(by_layer, table, "by layer", STYLES)
    layer_axis(by_layer)
    by_layer.set(ylabel="Gain of the low modes (log-odds)", title="Up to each layer")
    draw_scores(totals, table, "totals", STYLES)
    totals.sharey(by_layer)
    totals.set_title("All layers")
    for axes in (by_layer, totals):
        axes.axhline(0, **NULL)
    rows = table[table["panel"] == "heads"]
    cells = rows.pivot(index="layer", columns="head", values="gain")
    limit = rows["gain"].abs().max()
    image = heads.pcolormesh(
        cells.columns, cells.index, cells, cmap="PuOr_r", vmin=-limit, vmax=limit
    )
    top = rows.nlargest(TOP_HEADS, "gain")
    heads.scatter(
        top["head"], top["layer"], s=70, facecolors="none", edgecolors=INK, linewidths=0.7
    )
    heads.set(xlabel="Head index", ylabel="Layer", title="Each head", facecolor=UNMEASURED)
    for axis in (heads.xaxis, heads.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    figure.colorbar(image, ax=heads, label="Gain", pad=0.03)
    shared_legend(figure, [by_layer])
    return figure


def attention_writes_graph(rows: pd.DataFrame) -> Claim:
    attention, shuffled = rows["attention"], rows["attention, shuffled"]
    notes = [
        undetermined_note(rows["own-word states"]),
        f"The feed-forward layers' gain is {shown(rows['feed-forward'].mean())}.",
        f"The largest gains of single heads are {rows['top_heads'].iloc[0]}.",
    ]
    if "other blocks" in rows:
        notes.append(f"Other blocks gain {shown(rows['other blocks'].mean())}.")
    claim = judged(
        "It is attention, not the feed-forward layers, that favours the graph's low modes",
        mean_interval(attention),
        over(
            "attention's total gain is above 0",
            attention,
            margin=GAIN_MARGIN,
            name="attention's total gain",
        ),
        over(
            "it is above the feed-forward layers'",
            attention - rows["feed-forward"],
            margin=GAIN_MARGIN,
            name="attention's gain minus the feed-forward layers'",
        ),
        over(
            "it is above that on a shuffled walk",
            attention - shuffled,
            margin=GAIN_MARGIN,
            name="attention's gain minus that on a shuffled walk",
        ),
        over(
            "the own-word states gain too, as an echo's do not",
            rows["own-word states"],
            margin=GAIN_MARGIN,
            name="the own-word states' gain",
        ),
        seeks_neighbours(rows),
        null=0,
        control=compared("shuffled walk", shuffled, attention),
        note=sentences(*notes, blind_head_note(rows)),
        unless=without_high_modes(rows) or inseparable(rows),
    )
    return on_whole_graph(claim, rows)


CONDITIONS = ["clean", "shuffled"]
CLAIMS = {"attention-writes-graph": attention_writes_graph}

"""Where the attention heads look

The paper (Figure 5) says that over 70% of attention falls on three kinds of token, the ones its
theory assumes: earlier occurrences of the same word (A), the word's neighbours on the graph (B) and
the sink (T). The sink is the first token, and any other opening token on which most heads park
their attention.

Shares are means over all positions of the clean walks, by head index, by layer, and for each head.
The null keeps a head's attention to the sink and at every distance, but ignores the words: it
finds a neighbour at some distance as often as the walk has one there. Bars and bands show
95% intervals over word placements. On a directed graph, B is also shown by layer in two parts: the
predecessors and the successors.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.arrows import attention_by_side
from attention_spectra.metrics.criteria import compared, judged, over, sentences, shown
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.graph_claims import (
    BLIND_HEAD,
    blind_head_note,
    blind_shares,
    neighbour_leads,
    seeks_neighbours,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.verdicts import EXACT, Claim
from attention_spectra.plots.lines import BY_SIDE, Style, draw_lines, layer_axis
from attention_spectra.plots.theme import BLUE, INK, SEQUENTIAL, SKY, WINE, panels

NEEDS = ("attention",)
TYPES = {"A": ("same word", BLUE), "B": ("neighbours", WINE), "T": ("sink", SKY)}


def _shares_and_nulls(records: Sequence[Record]) -> tuple[Floats, Floats]:
    """The measured shares of attention and their nulls, each as (placement, block, head, type)."""
    shares = np.array([record.measured("attention_share") for record in records])
    nulls = np.array([blind_shares(record) for record in records])
    return shares, nulls


def attention_evidence(records: Sequence[Record]) -> pd.DataFrame:
    """A row for each placement, with the shares of attention averaged over all heads."""
    shares, nulls = (np.nanmean(by_head, axis=(1, 2)) for by_head in _shares_and_nulls(records))
    return pd.DataFrame(shares, columns=list(TYPES)).assign(
        placement=range(len(records)),
        share=shares.sum(axis=1),
        null=nulls.sum(axis=1),
        null_B=nulls[:, 1],
        **neighbour_leads(records),
        sinks_measured=[record.skipped is not None for record in records],
        sink_words=[0 if record.skipped is None else len(record.skipped) for record in records],
    )


def attention_table(records: Sequence[Record]) -> pd.DataFrame:
    """The figure's table: the shares by head index, by layer, and for each single head."""
    shares, nulls = _shares_and_nulls(records)
    attending = np.flatnonzero(~np.isnan(shares).all(axis=(0, 2, 3)))
    heads, layers = np.arange(shares.shape[2]), np.arange(shares.shape[1]) + 1
    tables = []
    for panel, x, axis in (("by head", heads, 1), ("by layer", layers[attending], 2)):
        mean = np.nanmean(shares[:, attending], axis=axis)
        null = np.nanmean(nulls[:, attending], axis=axis)
        tables += [curve(panel, name, x, mean[..., kind], SHARE) for kind, name in enumerate(TYPES)]
        tables += [
            curve(panel, "null, B", x, null[..., 1], SHARE),
            curve(panel, "A + B + T", x, mean.sum(axis=-1), SHARE),
            curve(panel, "null, A + B + T", x, null.sum(axis=-1), SHARE),
        ]
    layer, head = np.meshgrid(layers, heads, indexing="ij")
    for kind, name in enumerate(TYPES):
        cells = {"layer": layer.ravel(), "head": head.ravel()}
        share = shares[..., kind].mean(axis=0).ravel()
        tables.append(pd.DataFrame({"panel": "map", "series": name, **cells, "share": share}))
    return pd.concat(tables)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    records = sources[0].records()
    table = pd.concat([attention_table(records), *attention_by_side(records, "by layer")])
    return table, attention_evidence(records)


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_head, by_layer, key, *maps) = panels(2, 3, height=4.6)
    heads = table[table["panel"] == "by head"]
    bottom = np.zeros(heads["x"].nunique())
    for name, (meaning, colour) in TYPES.items():
        rows = heads[heads["series"] == name]
        by_head.bar(
            rows["x"], rows["y"], bottom=bottom, color=colour, lw=0, label=f"{name}: {meaning}"
        )
        bottom = bottom + rows["y"].to_numpy()
    total, null = (heads[heads["series"] == name] for name in ("A + B + T", "null, A + B + T"))
    by_head.vlines(total["x"], total["low"], total["high"], color=INK, linewidth=0.8)
    by_head.plot(null["x"], null["y"], "_", color=INK, mew=1, label="null, by head")
    by_head.set(xlabel="Head index", title="Mean over layers")
    by_head.xaxis.set_major_locator(MaxNLocator(6, integer=True))

    styles: dict[str, Style] = {name: {"color": colour} for name, (_, colour) in TYPES.items()}
    draw_lines(
        by_layer,
        table,
        "by layer",
        styles | BY_SIDE | {"A + B + T": {"color": INK}, "null, B": {"color": WINE}},
    )
    layer_axis(by_layer)
    by_layer.set_title("Mean over heads")
    for axes in (by_head, by_layer):
        axes.set(ylabel="Share of attention", ylim=(0, 1))
    key.set_axis_off()
    handles = [*by_head.containers, *by_head.lines, *by_layer.lines[len(TYPES) :]]
    key.legend(handles=handles, loc="center left", fontsize=7)

    for axes, (name, (meaning, _)) in zip(maps, TYPES.items(), strict=True):
        rows = table[(table["panel"] == "map") & (table["series"] == name)]
        cells = rows.pivot(index="layer", columns="head", values="share")
        image = axes.pcolormesh(cells.columns, cells.index, cells, cmap=SEQUENTIAL, vmin=0, vmax=1)
        axes.set(xlabel="Head index", ylabel="Layer", title=f"{name}: {meaning}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, integer=True))
    figure.colorbar(image, ax=maps, label="Share of attention", pad=0.02)
    return figure


def attention_types(rows: pd.DataFrame) -> Claim:
    share, lead = mean_interval(rows["share"], SHARE), mean_interval(rows["B"] - rows["null_B"])
    note = (
        f"The sink alone gets {rows['T'].mean():.2f}. Neighbours get {rows['B'].mean():.2f}, which "
        f"is {shown(lead.estimate)} more than from heads blind to the words."
    )
    if rows["sink_words"].any():
        note += " A word at the walk's opening is a sink, and is in no word's mean."
    if not rows["sinks_measured"].all():
        note += " These records take the first token for the only sink: set `probe.adopt` to false."
    all_are_typed = "On this graph every token is of one of the three types."
    return judged(
        "Over 70% of attention goes to the same word, its neighbours and the sink",
        share,
        over("the mean share is above 0.70", share, 0.70, name="the mean share"),
        over(
            f"it is above that of a {BLIND_HEAD}",
            rows["share"] - rows["null"],
            EXACT,
            margin=0.01,
            name=f"the lead over a {BLIND_HEAD}",
        ),
        null=rows["null"].mean(),
        control=compared(BLIND_HEAD, rows["null"], rows["share"]),
        note=sentences(note, blind_head_note(rows)),
        unless=all_are_typed if rows["null"].min() > 1 - 1e-4 else "",
    )


def neighbour_share(rows: pd.DataFrame) -> Claim:
    return judged(
        "Heads seek out the current word's neighbours",
        mean_interval(rows["B"], SHARE),
        seeks_neighbours(rows),
        null=rows["null_B"].mean(),
        control=compared(BLIND_HEAD, rows["null_B"], rows["B"]),
        note=blind_head_note(rows),
    )


CLAIMS = {"attention-types": attention_types, "neighbour-share": neighbour_share}

"""Weekdays in a new order

Weekdays already form a circle in a language model. When Park et al. (arXiv 2501.00070) put them on
a ring in another order, their model kept the usual order in the first two principal components and
put the new one in the next two.

Top: the median placement's days, joined in the usual and in the new order; a circle shows which
order a pair of components holds. The orders are chosen so that their planes are orthogonal. Bottom:
how much of each component, and of the whole variance by layer, lies in each plane, with 95% bands
over placements. By chance it is a third, as it is when one outlying day holds nearly all the
variance. Closeness is how often a day lies nearer to a neighbour in the new order than to another
day: a half by chance, and no one day can decide it. Small dots are the placements.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import present_words, principal_axes
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import curve, level, scores
from attention_spectra.metrics.graph_claims import (
    ECHO,
)
from attention_spectra.metrics.intervals import (
    SHARE,
    mean_interval,
)
from attention_spectra.metrics.layouts import component_layout, graph_rows
from attention_spectra.metrics.subject import held_out_layers, median_index
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.bands import banded_panels
from attention_spectra.plots.lines import Style, draw_lines, draw_scores, layer_axis
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import BLUE, NULL, ORANGE, RED

STYLES: dict[str, Style] = {
    "usual order": {"color": RED, "linestyle": "-."},
    "new order": {"color": BLUE},
    "new order, shuffled walk": {"color": ORANGE, "linestyle": "--"},
}


def circle(places: Ints) -> Floats:
    """The orthonormal plane in which words at these places on a ring form a circle."""
    angles = 2 * np.pi * places / len(places)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / len(places))


def component_overlaps(means: Floats, plane: Floats) -> Floats:
    """The share of each principal component that lies in the plane."""
    overlaps = np.full(len(means) - 1, np.nan)
    if present_words(means).all():
        vectors = principal_axes(means)[0]
        overlaps[: vectors.shape[1]] = ((plane.T @ vectors) ** 2).sum(axis=0)
    return overlaps


def variance_share(means: Floats, plane: Floats) -> float:
    centred = means - means.mean(axis=0)
    return float(((plane.T @ centred) ** 2).sum() / (centred**2).sum())


def closeness(means: Floats, graph: Graph) -> float:
    """Of all triples of a word, a neighbour and a third word: the share where the neighbour is the
    nearer. It rests on ranks, so an outlying word counts as much as any other."""
    if not present_words(means).all():
        return np.nan
    distances, near = squareform(pdist(means)), graph.adjacency > 0
    triples = near[:, :, None] & (~near & ~np.eye(len(near), dtype=bool))[:, None]
    return float((1 + np.sign(distances[:, None] - distances[:, :, None])[triples].mean()) / 2)


def measure(sources: list[Source], settings: Settings) -> Findings:
    (source,) = sources
    clean, shuffled, graph = source.records(), source.records("shuffled"), source.graph
    usual = [np.array([settings["words"].index(word) for word in r.words]) for r in clean]
    days = len(graph.words)
    planes = {
        "usual order": [circle(p) for p in usual],
        "new order": [circle(np.arange(days))] * len(clean),
    }

    def shares(records: list[Record], order: str) -> Floats:
        pairs = zip(records, planes[order], strict=True)
        return np.array(
            [[variance_share(z, plane) for z in r.word_means[:, -1]] for r, plane in pairs]
        )

    by_layer = {order: shares(clean, order) for order in planes}
    new, shuffled_new = by_layer["new order"], shares(shuffled, "new order")
    layers, depth, components = held_out_layers(new), np.arange(new.shape[1]), np.arange(1, days)
    means = [record.word_means[k, -1] for record, k in zip(clean, layers, strict=True)]
    overlaps = {
        order: np.array(list(map(component_overlaps, means, planes[order]))) for order in planes
    }
    chance = 2 / (days - 1)
    tables = [
        *(curve("by component", order, components, overlaps[order], SHARE) for order in planes),
        level("by component", "null", components, chance),
        *(curve("by layer", order, depth, by_layer[order], SHARE) for order in planes),
        curve("by layer", "new order, shuffled walk", depth, shuffled_new, SHARE),
        level("by layer", "null", depth, chance),
    ]
    scored = np.arange(len(new)), layers
    median = median_index(new[scored])
    labels = tuple(word[:3] for word in clean[median].words)
    usual_ring = replace(graph, adjacency=graph.adjacency[np.ix_(usual[median], usual[median])])
    for panel, skip in (("PCs 1–2", 0), ("PCs 3–4", 2)):
        layout = component_layout(means[median], planes["usual order"][median], 2, skip)
        for order, ring in (("usual order", usual_ring), ("new order", graph)):
            rows = graph_rows(panel, ring, layout, labels, usual[median] / (days - 1))
            tables.append(rows.assign(series=order, layer=layers[median]))
    close, close_shuffled = (
        np.array([[closeness(z, graph) for z in r.word_means[:, -1]] for r in records])
        for records in (clean, shuffled)
    )
    closest = np.arange(len(close)), held_out_layers(close)
    nearer = {"model": close[closest], "shuffled walk": close_shuffled[closest]}
    blind = [record.word_means[k, -1] for record, k in zip(shuffled, layers, strict=True)]
    spreads = [((z - z.mean(axis=0)) ** 2).sum(axis=1) for z in means]
    evidence = {
        "usual_in_first_pair": overlaps["usual order"][:, :2].mean(axis=1),
        "new_in_second_pair": overlaps["new order"][:, 2:4].mean(axis=1),
        "shuffled_usual": [
            own[:2].mean() for own in map(component_overlaps, blind, planes["usual order"])
        ],
        "largest_word": [own.max() / own.sum() for own in spreads],
        "closeness": nearer["model"],
        "shuffled_closeness": nearer["shuffled walk"],
        "control_closeness": [closeness(r.word_means[-1, -1], graph) for r in source.controls()],
        "null": chance,
    }
    return pd.concat([*tables, scores("closeness", nearer, SHARE)]), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, ((first, second), (by_component, by_layer, nearer)) = banded_panels(
        ("", 2.7, [1, 1]), ("", 2.4, [1.2, 1.2, 0.8])
    )
    for axes, panel, lowest in ((first, "PCs 1–2", 1), (second, "PCs 3–4", 3)):
        rows = table[table["panel"] == panel]
        draw_labelled_graph(axes, rows[(rows["mark"] == "node") & (rows["series"] == "new order")])
        for order, edges in rows[rows["mark"] == "edge"].groupby("series"):
            ends = edges[["x", "x_end"]].T, edges[["y", "y_end"]].T
            axes.plot(*ends, linewidth=0.8, **STYLES[str(order)])
        axes.set(
            title=f"{panel}, layer {rows['layer'].max():.0f}",
            xlabel=f"PC {lowest} (rotated)",
            ylabel=f"PC {lowest + 1} (rotated)",
        )
    draw_lines(by_component, table, "by component", STYLES, marker="o")
    by_component.set(
        xlabel="Principal component", ylabel="Share in the order's plane", ylim=(0, 1.03)
    )
    draw_lines(by_layer, table, "by layer", STYLES)
    layer_axis(by_layer)
    by_layer.set(ylabel="Share of the variance", ylim=(0, 1.03))
    draw_scores(nearer, table, "closeness")
    nearer.axhline(0.5, **NULL)
    nearer.set(ylabel="Closeness in the new order", ylim=(0, 1.03))
    by_layer.figure.legend(handles=by_layer.lines, loc="outside lower center", ncols=4)
    return figure


def semantic_prior(rows: pd.DataFrame) -> Claim:
    usual, largest = rows["usual_in_first_pair"], rows["largest_word"].mean()
    return judged(
        "Weekdays keep their usual order in components 1–2 and take the new one in 3–4",
        mean_interval(usual, SHARE),
        over("over half of components 1–2 lies in the usual order's plane (shown)", usual, 0.5),
        over("over half of 3–4 lies in the new order's", rows["new_in_second_pair"], 0.5),
        null=rows["null"].mean(),
        control=compared("shuffled walk", rows["shuffled_usual"], usual),
        note=f"One outlying day holds {largest:.0%} of the variance." * bool(largest > 0.5),
    )


def new_order_learnt(rows: pd.DataFrame) -> Claim:
    close, shuffled = rows["closeness"], rows["shuffled_closeness"]
    return judged(
        "The weekdays' representations take up the new order",
        mean_interval(close, SHARE),
        over("closeness in the new order is above 1/2", close, 0.5, margin=0.05),
        over("it is above the shuffled walk's", close - shuffled, margin=0.05),
        null=shuffled.mean(),
        control=compared(ECHO, rows["control_closeness"], close),
    )


CLAIMS = {"semantic-prior": semantic_prior, "new-order-learnt": new_order_learnt}

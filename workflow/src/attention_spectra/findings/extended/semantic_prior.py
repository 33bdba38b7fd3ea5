"""Weekdays in a new order

Weekdays already form a circle in a language model. When Park et al. (arXiv 2501.00070) put them on
a ring in another order, their model kept the usual order in the first two principal components and
put the new one in the next two.

Top: the median placement's days, joined in the usual and in the new order; a circle shows which
order a pair of components holds. The orders are chosen so that their planes are orthogonal. Bottom:
how much of each component, and of the whole variance by layer, lies in each plane, with 95% bands
over placements. By chance it is a third, as it is when one outlying day holds nearly all the
variance. Closeness is how often a day lies nearer to a neighbour in the new order than to another
day: a half by chance. If one day holds most of the variance, no verdict is given. Small dots are
the placements.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.random import Generator
from scipy.spatial.distance import pdist, squareform

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.extended._walks import clean_and_shuffled, seed_for
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.metrics.alignment import present_words, principal_axes
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import curve, level, scores
from attention_spectra.metrics.graph_claims import ECHO
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.layouts import component_layout, graph_rows
from attention_spectra.metrics.spectra import largest_word_share, one_word_dominates
from attention_spectra.metrics.subject import held_out_layers, median_index
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.bands import banded_panels
from attention_spectra.plots.lines import Style, draw_lines, draw_scores, layer_axis
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import BLUE, NULL, SHUFFLED_COLOUR, WINE

STYLES: dict[str, Style] = {
    "usual order": {"color": WINE, "linestyle": "-."},
    "new order": {"color": BLUE},
    "new order, shuffled walk": {"color": SHUFFLED_COLOUR, "linestyle": "--"},
}
# The two drawings, each with the number of principal components before its pair.
SKIPPED_COMPONENTS = {"PCs 1–2": 0, "PCs 3–4": 2}
CLOSENESS_MARGIN = 0.05  # a smaller difference counts as none
# The ring takes every third or every second day. With these strides, the plane of the ring's order
# is orthogonal to the plane of the usual order.
STRIDES = (3, 2)


def design(graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """A walk and its shuffled control, on a ring whose seven words are not in their usual order."""
    nodes, length = len(graph.words), settings["length"]
    first, stride = placement // 2, STRIDES[placement % 2]
    words = [settings["words"][(first + stride * node) % nodes] for node in range(nodes)]
    walks = clean_and_shuffled(graph, length, seed_for("reordered", graph, placement, settings))
    last_window = context_windows(length, graph)[-1:]
    return {name: Walks(walk, last_window, words=words) for name, walk in walks.items()}


def circle(places: Ints) -> Floats:
    """Return two orthonormal columns that put each word at its place on a circle."""
    angles = 2 * np.pi * places / len(places)
    return np.column_stack([np.cos(angles), np.sin(angles)]) * np.sqrt(2 / len(places))


def component_overlaps(means: Floats, plane: Floats) -> Floats:
    """Return the share of each principal component of the word means that lies in the plane."""
    overlaps = np.full(len(means) - 1, np.nan)
    if present_words(means).all():
        vectors = principal_axes(means)[0]
        overlaps[: vectors.shape[1]] = ((plane.T @ vectors) ** 2).sum(axis=0)
    return overlaps


def variance_share(means: Floats, plane: Floats) -> float:
    """Return the share of the word means' variance that lies in the plane."""
    centred = means - means.mean(axis=0)
    return float(((plane.T @ centred) ** 2).sum() / (centred**2).sum())


def closeness(means: Floats, graph: Graph) -> float:
    """Return how often a word is nearer to a neighbour than to a word that is not one.

    It rests on ranks, so an outlying word counts as much as any other. A tie counts as a half.
    """
    if not present_words(means).all():
        return np.nan
    distances = squareform(pdist(means))
    is_neighbour = graph.adjacency > 0
    is_other = ~is_neighbour & ~np.eye(len(means), dtype=bool)
    # These two have the shape (word, neighbour, other word).
    triples = is_neighbour[:, :, None] & is_other[:, None, :]
    neighbour_is_nearer = np.sign(distances[:, None, :] - distances[:, :, None])
    return float((1 + neighbour_is_nearer[triples].mean()) / 2)


def _variance_shares(records: list[Record], planes: list[Floats]) -> Floats:
    """Return the share of the variance in each placement's plane, as (placement, layer)."""
    shares = []
    for record, plane in zip(records, planes, strict=True):
        shares.append([variance_share(means, plane) for means in record.word_means[:, -1]])
    return np.array(shares)


def _overlaps(records: list[Record], layers: Ints, planes: list[Floats]) -> Floats:
    """Return `component_overlaps` at each placement's layer, as (placement, component)."""
    overlaps = []
    for record, layer, plane in zip(records, layers, planes, strict=True):
        overlaps.append(component_overlaps(record.word_means[layer, -1], plane))
    return np.array(overlaps)


def _closeness_by_layer(records: list[Record], graph: Graph) -> Floats:
    """Return the closeness in the last window, as (placement, layer)."""
    return np.array(
        [[closeness(means, graph) for means in record.word_means[:, -1]] for record in records]
    )


def _drawing_rows(graph: Graph, record: Record, layer: int, usual_places: Ints) -> pd.DataFrame:
    """Return one placement's days on two pairs of components, joined in each of the two orders."""
    labels = tuple(word[:3] for word in record.words)
    node_colours = usual_places / (len(labels) - 1)
    usual_ring = replace(graph, adjacency=graph.adjacency[np.ix_(usual_places, usual_places)])
    tables = []
    for panel, skipped in SKIPPED_COMPONENTS.items():
        layout = component_layout(record.word_means[layer, -1], circle(usual_places), 2, skipped)
        for order, ring in (("usual order", usual_ring), ("new order", graph)):
            rows = graph_rows(panel, ring, layout, labels, node_colours)
            tables.append(rows.assign(series=order, layer=layer))
    return pd.concat(tables)


def measure(sources: list[Source], settings: Settings) -> Findings:
    """Tabulate how much of each order the states hold. `settings["words"]` is the usual order.

    Components are taken from the layer with the most variance in the new order's plane, and
    closeness from the layer where it is highest. Both layers are chosen on the other placements.
    """
    (source,) = sources
    clean, shuffled, graph = source.records(), source.records("shuffled"), source.graph
    days, placements = len(graph.words), np.arange(len(clean))
    usual_places = [
        np.array([settings["words"].index(word) for word in record.words]) for record in clean
    ]
    usual_planes = [circle(places) for places in usual_places]
    new_planes = [circle(np.arange(days))] * len(clean)

    usual_shares = _variance_shares(clean, usual_planes)
    new_shares = _variance_shares(clean, new_planes)
    shuffled_shares = _variance_shares(shuffled, new_planes)
    layers = held_out_layers(new_shares)
    usual_overlaps = _overlaps(clean, layers, usual_planes)
    new_overlaps = _overlaps(clean, layers, new_planes)

    by_layer = _closeness_by_layer(clean, graph)
    closest_layers = held_out_layers(by_layer)
    model_closeness = by_layer[placements, closest_layers]
    shuffled_closeness = _closeness_by_layer(shuffled, graph)[placements, closest_layers]

    chance = 2 / (days - 1)  # a plane's share of the centred words' dimensions
    components, all_layers = np.arange(1, days), np.arange(new_shares.shape[1])
    median = median_index(new_shares[placements, layers])
    tables = [
        curve("by component", "usual order", components, usual_overlaps, SHARE),
        curve("by component", "new order", components, new_overlaps, SHARE),
        level("by component", "null", components, chance),
        curve("by layer", "usual order", all_layers, usual_shares, SHARE),
        curve("by layer", "new order", all_layers, new_shares, SHARE),
        curve("by layer", "new order, shuffled walk", all_layers, shuffled_shares, SHARE),
        level("by layer", "null", all_layers, chance),
        _drawing_rows(graph, clean[median], layers[median], usual_places[median]),
        scores("closeness", {"model": model_closeness, "shuffled walk": shuffled_closeness}, SHARE),
    ]
    evidence = {
        "usual_in_first_pair": usual_overlaps[:, :2].mean(axis=1),
        "new_in_second_pair": new_overlaps[:, 2:4].mean(axis=1),
        "shuffled_usual": _overlaps(shuffled, layers, usual_planes)[:, :2].mean(axis=1),
        "largest_word": [
            largest_word_share(record.word_means[layer, -1])
            for record, layer in zip(clean, layers, strict=True)
        ],
        "largest_word_where_closest": [
            largest_word_share(record.word_means[layer, -1])
            for record, layer in zip(clean, closest_layers, strict=True)
        ],
        "closeness": model_closeness,
        "shuffled_closeness": shuffled_closeness,
        "control_closeness": _closeness_by_layer(source.controls(), graph)[:, -1],
        "null": chance,
    }
    rows = pd.DataFrame(evidence)
    return pd.concat(tables).assign(largest_word=rows["largest_word"].mean()), rows


def draw(table: pd.DataFrame) -> Figure:
    figure, (drawings, (by_component, by_layer, closeness_axes)) = banded_panels(
        ("", 2.7, [1, 1]), ("", 2.4, [1.2, 1.2, 0.8])
    )
    for axes, (panel, skipped) in zip(drawings, SKIPPED_COMPONENTS.items(), strict=True):
        rows = table[table["panel"] == panel]
        draw_labelled_graph(axes, rows[(rows["mark"] == "node") & (rows["series"] == "new order")])
        for order, edges in rows[rows["mark"] == "edge"].groupby("series"):
            x, y = edges[["x", "x_end"]].T, edges[["y", "y_end"]].T  # a column for each edge
            axes.plot(x, y, linewidth=0.8, **STYLES[str(order)])
        axes.set(
            title=f"{panel}, layer {rows['layer'].max():.0f}",
            xlabel=f"PC {skipped + 1} (rotated)",
            ylabel=f"PC {skipped + 2} (rotated)",
        )
    draw_lines(by_component, table, "by component", STYLES, marker="o")
    by_component.set(
        xlabel="Principal component", ylabel="Share in the order's plane", ylim=(0, 1.03)
    )
    draw_lines(by_layer, table, "by layer", STYLES)
    layer_axis(by_layer)
    by_layer.set(ylabel="Share of the variance", ylim=(0, 1.03))
    draw_scores(closeness_axes, table, "closeness")
    closeness_axes.axhline(0.5, **NULL)
    closeness_axes.set(ylabel="Closeness in the new order", ylim=(0, 1.03))
    if one_word_dominates(table["largest_word"]):
        share = table["largest_word"].max()
        drawings[0].figure.suptitle(f"One day holds {share:.0%} of the variance", size=8)
    by_layer.figure.legend(handles=by_layer.lines, loc="outside lower center", ncols=4)
    return figure


def semantic_prior(rows: pd.DataFrame) -> Claim:
    """Judge whether components 1–2 hold the usual order, and components 3–4 the new one."""
    usual = rows["usual_in_first_pair"]
    return judged(
        "Weekdays keep their usual order in components 1–2 and take the new one in 3–4",
        mean_interval(usual, SHARE),
        over(
            "over half of components 1–2 lies in the usual order's plane (shown)",
            usual,
            0.5,
            name="the share of components 1–2 in the usual order's plane",
        ),
        over(
            "over half of 3–4 lies in the new order's",
            rows["new_in_second_pair"],
            0.5,
            name="the share of components 3–4 in the new order's plane",
        ),
        null=rows["null"].mean(),
        control=compared("shuffled walk", rows["shuffled_usual"], usual),
        unless=one_word_dominates(rows["largest_word"]),
    )


def new_order_learnt(rows: pd.DataFrame) -> Claim:
    """Judge whether closeness in the new order beats chance and the shuffled walk's."""
    model, shuffled = rows["closeness"], rows["shuffled_closeness"]
    return judged(
        "The weekdays' representations take up the new order",
        mean_interval(model, SHARE),
        over(
            "closeness in the new order is above 1/2",
            model,
            0.5,
            margin=CLOSENESS_MARGIN,
            name="closeness in the new order",
        ),
        over(
            "it is above the shuffled walk's",
            model - shuffled,
            margin=CLOSENESS_MARGIN,
            name="the lead over the shuffled walk",
        ),
        null=shuffled.mean(),
        control=compared(ECHO, rows["control_closeness"], model),
        unless=one_word_dominates(rows["largest_word_where_closest"]),
    )


CLAIMS = {"semantic-prior": semantic_prior, "new-order-learnt": new_order_learnt}

"""Weekdays on a reordered ring: which components hold the usual order, and which the new one."""

from dataclasses import replace

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import Record
from attention_spectra.experiments.sources import Findings, Settings, Source
from attention_spectra.metrics.alignment import present_words, principal_axes
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.layouts import component_layout, graph_rows
from attention_spectra.metrics.subject import held_out_layers, median_index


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
        *(curve("by component", order, components, overlaps[order]) for order in planes),
        level("by component", "null", components, chance),
        *(curve("by layer", order, depth, by_layer[order]) for order in planes),
        curve("by layer", "new order, shuffled walk", depth, shuffled_new),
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
    evidence = {
        "layer": layers,
        "usual_in_first_pair": overlaps["usual order"][:, :2].mean(axis=1),
        "new_in_first_pair": overlaps["new order"][:, :2].mean(axis=1),
        "new_in_second_pair": overlaps["new order"][:, 2:4].mean(axis=1),
        "new_share": new[scored],
        "shuffled_new_share": shuffled_new[scored],
        "null": chance,
    }
    return pd.concat(tables), pd.DataFrame(evidence)

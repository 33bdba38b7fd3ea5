"""A left-to-right layout of the workflow's stages, for an inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import Any

import networkx as nx

LETTER, PADDING, GAP, ROW = 6.7, 16, 34, 36  # pixels, for a 11px monospaced font


@dataclass(frozen=True)
class Box:
    label: str
    x: float
    y: float  # of its middle
    width: float


@dataclass(frozen=True)
class Diagram:
    width: float
    height: float
    boxes: list[Box]
    paths: list[str]


def stage_diagram(edges: Sequence[Sequence[str]]) -> Diagram:
    """An arrow that a longer route implies is left out."""
    # Jobs form no cycle, but their stages can; such stages share a box.
    merged = nx.condensation(nx.DiGraph([(source, target) for source, target in edges]))
    labels = {node: ", ".join(sorted(merged.nodes[node]["members"])) for node in merged}
    graph = nx.transitive_reduction(merged)
    columns: list[list[Any]] = [sorted(c) for c in nx.topological_generations(graph.reverse())][
        ::-1
    ]
    column_of = {node: index for index, column in enumerate(columns) for node in column}

    # A long arrow gets a place of its own in each column that it crosses, so it hits no box.
    routes = []
    routed: nx.DiGraph[Any] = nx.DiGraph()
    for source, target in sorted(graph.edges):
        crossed = [(target, index) for index in range(column_of[source] + 1, column_of[target])]
        for place in crossed:
            if place not in columns[place[1]]:
                columns[place[1]].append(place)
        routes.append([source, *crossed, target])
        nx.add_path(routed, routes[-1])

    height = ROW * max(map(len, columns))
    ys: dict[Any, float] = {}
    for column in reversed(columns):
        column.sort(
            key=lambda node: fmean([ys[after] for after in routed.succ.get(node, ())] or [0])
        )
        top = (height - ROW * (len(column) - 1)) / 2
        ys |= {node: top + ROW * index for index, node in enumerate(column)}

    places: dict[Any, Box] = {}
    x = 1.0
    for column in columns:
        width = round(LETTER * max(len(labels.get(node, "")) for node in column) + PADDING)
        places |= {node: Box(labels.get(node, ""), x, ys[node], width) for node in column}
        x += width + GAP
    paths = [_path([places[node] for node in route]) for route in routes]
    return Diagram(x - GAP + 1, height, [box for box in places.values() if box.label], paths)


def _path(route: list[Box]) -> str:
    steps = [f"M{route[0].x + route[0].width} {route[0].y}"]
    for before, after in pairwise(route):
        middle = after.x - GAP / 2
        steps.append(f"H{after.x - GAP}C{middle} {before.y} {middle} {after.y} {after.x} {after.y}")
    return "".join(steps)

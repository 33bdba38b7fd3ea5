"""Steering along the graph's low modes

If a word's state is moved to another node's place, does the model predict that node's neighbours?

In the walk's second half, every eighth state is moved towards a target node, along the directions
that held the graph's low modes just before. The control moves it as far in a random direction. The
gain is in the probability on the target's neighbours, apart from those of the word itself. Bands
are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd
import torch

from attention_spectra import edit_states, spectrum
from attention_spectra.findings import Walks, curve, draw_lines, judged, mean_interval, over, panels

CONDITIONS = ["clean"]  # the design builds on these walks and their records
DEPTHS = [0.25, 0.5, 0.75]  # at which states are moved, as shares of the model's blocks


def moves(walk, nodes):
    """The positions that are steered, and their targets: each other node in turn."""
    positions = np.arange(len(walk) // 2, len(walk), 8)
    return positions, (walk[positions] + 1 + np.arange(len(positions)) % (nodes - 1)) % nodes


def steering(places, seed=None):
    """A function for `edit_states`. With a seed, it moves states in random directions."""

    def steer(states, walk):
        at, before = torch.tensor(places).to(states), slice(len(walk) // 4, len(walk) // 2)
        inputs, outputs = at[walk[before]], states[before]
        directions = torch.linalg.pinv(inputs - inputs.mean(0)) @ (outputs - outputs.mean(0))
        positions, targets = moves(walk, len(places))
        shifts = (at[targets] - at[walk[positions]]) @ directions
        if seed is not None:
            draws = torch.tensor(np.random.default_rng(seed).normal(size=shifts.shape)).to(states)
            shifts = draws * (shifts.norm(dim=1) / draws.norm(dim=1))[:, None]
        states[positions] += shifts
        return states

    return steer


def design(graph, placement, rng, settings):
    clean, places = settings["intact"].trials()[placement], spectrum(graph).coordinates
    conditions = {}
    for depth in DEPTHS:
        for name, seed in (("low modes", None), ("random", int(rng.integers(2**32)))):
            edit = edit_states(round(depth * settings["blocks"]), steering(places, seed))
            conditions[f"{name} {depth}"] = Walks(clean.walks, clean.windows[-1:], edit)
    return conditions


def on_target(record, graph):
    walk, logs = record.walks[0], record.measured("word_log_probabilities")[0]
    positions, targets = moves(walk, len(graph.words))
    wanted = graph.steps[targets] & ~graph.steps[walk[positions]]
    return (np.exp(logs[positions].astype(float)) * wanted).sum(axis=1).mean()


def measure(sources, settings):
    curves, evidence = [], []
    for source in sources:
        name, gains = f"{source.model} on {source.graph_name}", {}
        intact = np.array([on_target(record, source.graph) for record in source.records()])
        for kind in ("low modes", "random"):
            records = [source.records(f"{kind} {depth}") for depth in DEPTHS]
            steered = np.array([[on_target(r, source.graph) for r in each] for each in records])
            gains[kind] = (steered - intact).T  # (placement, depth)
            curves.append(curve("gain", f"{name}, {kind}", DEPTHS, gains[kind]))
        for depth, lead in zip(DEPTHS, (gains["low modes"] - gains["random"]).T, strict=True):
            evidence.append(pd.DataFrame({"case": f"{name}, depth {depth}", "lead": lead}))
    return pd.concat(curves), pd.concat(evidence)


def draw(table):
    figure, (axes,) = panels(height=2.8)
    draw_lines(axes, table, "gain", marker="o")
    axes.set(xlabel="Layer / depth", ylabel="Gain on the target's neighbours", xticks=DEPTHS)
    figure.legend(loc="outside lower center")
    return figure


def steers(evidence):
    statement = "Moving a state along the low modes moves the prediction with it"
    return {
        case: judged(statement, mean_interval(lead), over("it beats a random move", lead), null=0)
        for case, lead in evidence.groupby("case", sort=False)["lead"]
    }


CLAIMS = {"steers": steers}

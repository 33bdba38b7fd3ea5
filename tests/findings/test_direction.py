"""`direction`, on producers that work token by token and whose answer is known."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from subjects import trials_by

from attention_spectra import load_graph
from attention_spectra.core.arrays import save
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.findings.extended import direction
from attention_spectra.findings.sources import Source
from attention_spectra.synthetic.controls import control_record

KAUTZ = load_graph("kautz-12")


def around_earlier_occurrences(states, walk, offsets):
    """Each token adds the mean state at these offsets from its word's earlier occurrences. With
    +1, that is an induction head."""
    found = states.copy()
    for k, word in enumerate(walk):
        if len(earlier := np.flatnonzero(walk[1:k] == word) + 1):
            found[k] += sum(states[earlier + offset].mean(axis=0) for offset in offsets)
    return found


def measured(folder, graph, offsets):
    """The model's last layer also echoes the previous token."""
    folders = [folder / "walks"], [folder / "records"]
    for (own,) in folders:
        own.mkdir()
    for placement in range(8):
        (trial,) = trials_by(direction.design, graph, placement, 400)
        (walk,), words = trial.walks, len(graph.words)
        own = np.random.default_rng(placement).normal(size=(words, 128))[walk]
        mixed = around_earlier_occurrences(own, walk, offsets)
        sums = Sums(windows_of(trial.walks, trial.windows, words), 2, 128, float)
        sums.add([own, mixed + np.roll(own, 1, axis=0) / 2])
        save(folders[0][0] / trial.file_name, trial)
        record = replace(control_record(graph, trial, 0), **sums.pooled())
        save(folders[1][0] / trial.file_name, record)
    return direction.measure([Source("model", 1, "graph", graph, *folders, 0)], {})


@pytest.mark.parametrize("offsets", [(-1,), (1,), (-1, 1), ()])
def test_only_the_side_that_is_taken_in_is_found(tmp_path, offsets):
    table, evidence = measured(tmp_path, KAUTZ, offsets)
    assert direction.direction_identified(evidence).verdict == "holds"
    holding = [claim.verdict == "holds" for claim in direction.direction(evidence).values()]
    assert holding == [-1 in offsets, 1 in offsets]
    on_the_walk = table.query("panel == 'on the walk' and series == 'predecessors' and x == 1")
    assert on_the_walk["y"].item() > 0.75  # where the echo alone would have passed
    blurred = evidence.assign(successors_if_predecessors=evidence["successors_if_successors"])
    assert direction.direction_identified(blurred).verdict == "fails"
    assert {claim.verdict for claim in direction.direction(blurred).values()} == {"not applicable"}


def test_an_undirected_graph_gives_no_verdict(tmp_path):
    table, evidence = measured(tmp_path, load_graph("grid-3x3"), (1,))
    claims = direction.direction_identified(evidence), *direction.direction(evidence).values()
    assert {claim.verdict for claim in claims} == {"not applicable"}
    direction.draw(table)


def test_likeness_matches_a_loop_over_pairs():
    means, arrows = np.random.default_rng(0).normal(size=(12, 5)), KAUTZ.adjacency
    centred, cosines = means - means.mean(axis=0), {}
    for a, b in combinations(range(12), 2):
        if not arrows[a, b] + arrows[b, a]:
            shared = bool(arrows[:, a] @ arrows[:, b]), bool(arrows[a] @ arrows[b])
            norms = np.linalg.norm(centred[a]) * np.linalg.norm(centred[b])
            cosines.setdefault(shared, []).append(centred[a] @ centred[b] / norms)
    expected = [
        np.mean([own > other for own in cosines[side] for other in cosines[False, False]])
        for side in ((True, False), (False, True))
    ]
    assert direction.likeness(means, KAUTZ) == pytest.approx(expected)

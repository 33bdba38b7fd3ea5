"""The two examples: their statistics on planted cases, and whole runs on a tiny model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from study import CHECKOUT
from subjects import Planted, trials_of
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import InputError, load_graph, spectrum, study
from attention_spectra.findings.designs import Walks, designed_trials
from attention_spectra.findings.form import load_finding
from attention_spectra.synthetic.controls import control_record

GRID = load_graph("grid-4x4")
FILES = [CHECKOUT / "examples" / f"{name}.py" for name in ("graph_switch", "steering")]
SETTINGS = {"seed": 0, "length": 1600, "words": GRID.words, "windows": 3, "window_width": "auto"}


@pytest.mark.slow
def test_both_are_short_and_run_from_python():
    model = tiny_model(context=512), tiny_tokenizer(GRID.words)
    results = study(model, "ring-6", findings=FILES, length=400, placements=4, conditions=["clean"])
    assert all(len(file.read_text().splitlines()) < 100 for file in FILES)
    claims = results.claims.query("claim in ['follows-the-change', 'steers']")
    assert len(claims) == 6 and set(claims["replicates"]) == {4}
    assert all(results.plot(file.stem).axes for file in FILES)
    changed, clean = results.record(None, "changed"), results.record()
    assert changed.windows[0, 1] == 200 and len(clean.windows) == 8


def test_a_learner_that_forgets_follows_the_change_and_one_that_never_looks_does_not():
    switch = load_finding(FILES[0])
    clean, changed = designed_trials(switch.design, GRID, 0, SETTINGS)
    source = Planted("", 1, "", GRID, [], [], 0, given={"clean": [control_record(GRID, clean, 0)]})
    record = control_record(GRID, changed, 0)  # its states echo the previous word
    leads = np.array(switch.leads(source, record, 1))
    assert leads[0, 1] < -0.3 and leads[-1, 1] > 0.3
    assert leads[0, 0] < -0.5 and leads[-1, 0] > leads[0, 0] + 0.3  # the counter never forgets
    stuck = np.log(GRID.transitions[record.walks] + 1e-9)
    assert np.max(switch.leads(source, replace(record, word_log_probabilities=stuck), 1), 0)[0] < 0


def test_steering_moves_planted_states_to_the_target_and_the_control_as_far_elsewhere():
    steering, places = load_finding(FILES[1]), spectrum(GRID).coordinates
    (trial,) = trials_of(GRID, "clean", 1)
    walk, code = trial.walks[0], np.random.default_rng(0).normal(size=(2, 50))
    states = torch.tensor(places[walk] @ code + 5).float()
    positions, targets = steering.moves(walk, 16)
    moved, random = (steering.steering(places, seed)(states.clone(), walk) for seed in (None, 1))
    np.testing.assert_allclose(moved[positions], places[targets] @ code + 5, atol=1e-3)
    np.testing.assert_allclose(
        (random - states).norm(dim=1), (moved - states).norm(dim=1), atol=1e-3
    )
    assert (random - moved)[positions].norm(dim=1).min() > 0.1

    record, believed = control_record(GRID, trial, 0), walk.copy()
    believed[positions] = targets
    unmoved, following = (
        steering.on_target(
            replace(record, word_log_probabilities=np.log(GRID.transitions[nodes] + 1e-9)[None]),
            GRID,
        )
        for nodes in (walk, believed)
    )
    assert unmoved < 1e-6 and following > 0.7


@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([0, 1], "must return a dict"),
        ({"a/b": Walks([0, 1])}, "cannot name a condition"),
        ({"a": Walks([0, 16])}, "condition `a`: walk: word indices"),
        ({"a": Walks([0, 1], windows=[(0, 3)])}, "condition `a`: windows"),
        ({"a": Walks([0, 1] * 20, intervention=len)}, "is no intervention"),
        ({"a": Walks([0, 1] * 20, words=["apple"])}, "in any order"),
        ({"a": Walks([0, 1] * 20, token_positions=[40])}, "from 0 to 39"),
    ],
)
def test_a_faulty_design_is_refused(returned, message):
    with pytest.raises(InputError, match=message):
        designed_trials(lambda *_: returned, GRID, 0, SETTINGS)

"""Two trials at a time against one after the other."""

from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
import torch
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import InputError, load_graph, random_walk
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.engine.anatomy import TESTED_FAMILIES
from attention_spectra.llm.engine.lanes import MOST_TOKENS, in_lanes
from attention_spectra.llm.trials import Reader

GRID = load_graph("grid-4x4")
CHANGES = (
    None,
    {"heads": [[0, 1]], "to_mean": True},
    {"first": 1, "shares": [[[0.1, 0.8, 0.1]] * 4]},
    None,
    {"modes": "low", "layer": 1, "seed": 0},
    {"modes": "high", "layer": 1, "seed": 0},
)


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def reader(family="llama"):
    return Reader(tiny_model(family, vocabulary=19, context=1024), tiny_tokenizer(GRID.words))


def trial(seed, length=300):
    walk, windows = random_walk(GRID, length, seed), np.array([[0, 150], [150, 300]])
    return Trial("", 0, GRID.words, walk[None], windows, NO_SAMPLE)


@pytest.mark.parametrize("family", sorted(TESTED_FAMILIES))
def test_passes_that_meet_give_the_records_of_passes_in_turn(family):
    trials = {str(i): replace(trial(i), silenced=change) for i, change in enumerate(CHANGES)}
    found, both = {}, Barrier(2, timeout=60)

    def work(own, key, asked):
        both.wait()
        found[key] = own.read(GRID, asked)

    assert len(list(in_lanes(work, reader(family), trials))) == len(trials)
    for key, asked in trials.items():
        expected = reader(family).read(GRID, asked)
        for name in ("word_means", "neighbour_probability", "attention_share", "block_power"):
            ours, theirs = getattr(found[key], name), getattr(expected, name)
            if ours is not None or theirs is not None:
                np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3, err_msg=name)


def test_the_lanes_share_weights_and_threads_but_no_module():
    models, threads, both = [], [], Barrier(2, timeout=60)

    def work(own, *_):
        both.wait()
        models.append(own.model)
        threads.append(torch.get_num_threads())

    list(in_lanes(work, reader(), {"a": trial(0), "b": trial(1)}))
    first, second = models
    assert set(first.parameters()) == set(second.parameters())
    assert not set(first.modules()) & set(second.modules())
    assert threads == [1, 1] and torch.get_num_threads() == 2


@pytest.mark.parametrize(
    ("family", "length", "quantised", "threads"),
    [
        ("llama", 300, False, 1),
        ("llama", MOST_TOKENS + 1, False, 2),
        ("llama", 300, True, 2),
        ("granite", 300, False, 2),
    ],
)
def test_the_threads_of_a_trial_do_not_depend_on_its_company(family, length, quantised, threads):
    given, seen = reader(family), []
    if quantised:
        given.model.config.quantization_config = {}
    for count in (1, 3):
        trials = {str(seed): trial(seed, length) for seed in range(count)}
        list(in_lanes(lambda *_: seen.append(torch.get_num_threads()), given, trials))
    assert seen == [threads] * 4


def test_a_lanes_refusal_ends_the_reading():
    def work(*_):
        raise InputError("walk: too long")

    with pytest.raises(InputError, match="too long"):
        list(in_lanes(work, reader(), {"a": trial(0), "b": trial(1)}))
    assert torch.get_num_threads() == 2

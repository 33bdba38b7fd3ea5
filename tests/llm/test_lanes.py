"""Two trials at a time against one after the other."""

from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
import torch
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import InputError, load_graph, random_walk
from attention_spectra.core.interventions import (
    AblateHeads,
    RemoveModes,
    SubstituteAttention,
)
from attention_spectra.core.trial import Trial
from attention_spectra.core.trial_size import LANE_TOKENS
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.engine.anatomy import TESTED_FAMILIES
from attention_spectra.llm.engine.lanes import in_lanes
from attention_spectra.llm.trials import TrialRunner

GRID = load_graph("grid-4x4")
CHANGES = (
    None,
    AblateHeads([[0, 1]], to_mean=True),
    SubstituteAttention(1, [[[0.1, 0.8, 0.1]] * 4], True),
    None,
    RemoveModes("low", 1, 0),
    RemoveModes("high", 1, 0),
)


@pytest.fixture(autouse=True)
def two_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def runner_of(family="llama"):
    return TrialRunner(tiny_model(family, vocabulary=19, context=1024), tiny_tokenizer(GRID.words))


def trial(seed, length=300):
    walk, windows = random_walk(GRID, length, seed), np.array([[0, 150], [150, 300]])
    return Trial("", 0, GRID.words, walk[None], windows, NO_SAMPLE)


@pytest.mark.parametrize("family", sorted(TESTED_FAMILIES))
def test_passes_that_meet_give_the_records_of_passes_in_turn(family):
    trials = {str(i): replace(trial(i), intervention=change) for i, change in enumerate(CHANGES)}
    found, both = {}, Barrier(2, timeout=60)

    def work(runner, key, asked):
        both.wait()
        found[key] = runner.run(GRID, asked)

    assert len(list(in_lanes(work, runner_of(family), trials))) == len(trials)
    for key, asked in trials.items():
        expected = runner_of(family).run(GRID, asked)
        for name in ("word_means", "neighbour_probability", "attention_share", "block_power"):
            ours, theirs = getattr(found[key], name), getattr(expected, name)
            if ours is not None or theirs is not None:
                np.testing.assert_allclose(ours, theirs, rtol=1e-3, atol=1e-3, err_msg=name)


def test_the_lanes_share_weights_and_threads_but_no_module():
    models, threads, both = [], [], Barrier(2, timeout=60)

    def work(runner, *_):
        both.wait()
        models.append(runner.model)
        threads.append(torch.get_num_threads())

    list(in_lanes(work, runner_of(), {"a": trial(0), "b": trial(1)}))
    first, second = models
    assert set(first.parameters()) == set(second.parameters())
    assert not set(first.modules()) & set(second.modules())
    assert threads == [1, 1] and torch.get_num_threads() == 2


@pytest.mark.parametrize(
    ("family", "length", "quantised", "threads"),
    [
        ("llama", 300, False, 1),
        ("llama", LANE_TOKENS + 1, False, 2),
        ("llama", 300, True, 2),
        ("granite", 300, False, 2),
    ],
)
def test_the_threads_of_a_trial_do_not_depend_on_its_company(family, length, quantised, threads):
    given, seen = runner_of(family), []
    if quantised:
        given.model.config.quantization_config = {}
    for count in (1, 3):
        trials = {str(seed): trial(seed, length) for seed in range(count)}
        list(in_lanes(lambda *_: seen.append(torch.get_num_threads()), given, trials))
    assert seen == [threads] * 4


@pytest.mark.parametrize(("width", "threads"), [(1280, 2), (2048, 1)])
def test_a_wide_model_reads_long_walks_in_lanes_too(width, threads):
    given, seen = runner_of(), []
    given.model.config.hidden_size = width
    list(in_lanes(lambda *_: seen.append(torch.get_num_threads()), given, {"a": trial(0, 2600)}))
    assert seen == [threads]


def test_a_lanes_refusal_ends_the_run():
    def work(*_):
        raise InputError("walk: too long")

    with pytest.raises(InputError, match="too long"):
        list(in_lanes(work, runner_of(), {"a": trial(0), "b": trial(1)}))
    assert torch.get_num_threads() == 2

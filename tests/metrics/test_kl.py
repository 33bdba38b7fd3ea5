"""Log-probabilities, the KL divergence from the true next step, and the edge counter."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from subjects import trials_of
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import InputError, load_graph, probe, random_walk
from attention_spectra.core import record as records
from attention_spectra.core.errors import LacksMeasure
from attention_spectra.metrics.predictions import next_node_probabilities, window_kl
from attention_spectra.synthetic.controls import control_record

RING = load_graph("ring-6")


def counted(graph, length=800):
    return control_record(graph, trials_of(graph, "clean", 1, length)[0], 0)


def test_log_probabilities_are_those_of_a_plain_pass_even_where_probabilities_underflow():
    model, walks = tiny_model(), [random_walk(RING, 200, seed) for seed in range(2)]
    model.lm_head.weight.data *= 300
    record = probe(model, RING, walks, tokenizer=tiny_tokenizer(RING.words))
    with torch.no_grad():
        logs = model(torch.tensor(record.token_ids)).logits[:, 1:].log_softmax(-1)
    expected = logs[..., record.token_ids[0, 1:7]]  # the walk opens by listing the words
    assert record.word_log_probabilities.dtype == np.float16 and expected.min() < -110
    np.testing.assert_allclose(record.word_log_probabilities, expected, rtol=2e-3, atol=0.01)


def test_kl_is_zero_for_the_true_rows_and_log_three_for_an_even_guess_on_a_ring():
    record = counted(RING)
    true = np.log(0.3 * RING.transitions[record.walks] + 1e-12)  # other tokens take the rest
    assert window_kl(replace(record, word_log_probabilities=true), RING, -1) == pytest.approx(
        0, abs=1e-9
    )
    even = replace(record, word_log_probabilities=np.zeros_like(true))
    assert window_kl(even, RING, -1) == pytest.approx(np.log(3))


@pytest.mark.parametrize("kind", ["simple", "lazy", "non-backtracking"])
def test_the_true_next_step_matches_monte_carlo(kind):
    graph = load_graph("lollipop-4x2", kind=kind)
    walk = random_walk(graph, 40_000, 0)[len(graph.words) + 1 :]
    expected = next_node_probabilities(graph, walk)[1:-1]
    taken = np.eye(len(graph.words))[walk[2:]]
    pairs = walk[:-2] * len(graph.words) + walk[1:-1]
    for pair in np.unique(pairs):
        assert taken[pairs == pair].mean(0) == pytest.approx(expected[pairs == pair][0], abs=0.05)


@pytest.mark.parametrize("name", ["grid-4x4", "kautz-12"])
def test_the_edge_counter_learns_the_graph_and_never_looks_ahead(name):
    graph = load_graph(name)
    long, short = counted(graph, 4000), counted(graph, 300)
    assert window_kl(long, graph, -1) < 0.02 < 0.5 < window_kl(long, graph, 0)
    assert (long.walks[:, :300] == short.walks).all()
    assert (long.word_log_probabilities[:, :300] == short.word_log_probabilities).all()


def test_a_record_says_why_it_lacks_a_field(monkeypatch):
    with pytest.raises(InputError, match=r"no field `logits`.*word_log_probabilities") as raised:
        counted(RING).measured("logits")
    assert not isinstance(raised.value, LacksMeasure)
    with pytest.raises(LacksMeasure, match="earlier release"):
        replace(counted(RING), word_log_probabilities=None).measured("word_log_probabilities")
    monkeypatch.setattr(records, "MAX_LOG_PROBABILITIES", 100)
    large = probe(
        tiny_model(), RING, random_walk(RING, 20, 0), tokenizer=tiny_tokenizer(RING.words)
    )
    with pytest.raises(LacksMeasure, match="only up to 100 numbers"):
        large.measured("word_log_probabilities")

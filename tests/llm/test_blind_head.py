"""The head that ignores the words and keeps its distances, against loops and planted heads."""

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import load_graph, probe, random_walk
from attention_spectra.llm.measures import blind_head

SAME, NEIGHBOUR = 0, 1


def is_neighbour(graph, query, key):
    return (graph.adjacency[query, key] > 0) & (query != key)


def neighbour_rate(graph, walk, distance):
    return is_neighbour(graph, walk[distance:], walk[: len(walk) - distance]).mean()


def test_rates_by_distance_count_every_pair():
    (walk,) = any_walks(1, 70)
    same, nodes = np.eye(5), np.arange(5)
    relations = np.stack([same, is_neighbour(KITE, nodes[:, None], nodes), np.ones((5, 5))], 1)
    rates = blind_head.rates_by_distance(walk, relations)
    expected = [neighbour_rate(KITE, walk, distance) for distance in range(70)]
    np.testing.assert_allclose(rates[:, NEIGHBOUR], expected, atol=1e-9)
    assert rates[0, SAME] == pytest.approx(1)


@torch.no_grad()
def shares_by_loops(model, graph, walk):
    """The (block, head) share on neighbours of heads that keep every weight's distance."""
    ids = torch.tensor([[model.config.bos_token_id, *(walk + 3)]])
    maps = torch.cat(model(ids, output_attentions=True).attentions)[..., 1:, 1:].numpy()
    total = 0
    for query in range(len(walk)):
        for key in range(query):
            if query - key == 1:
                rate = is_neighbour(graph, walk[query], walk[key])
            else:
                rate = neighbour_rate(graph, walk, query - key)
            total += maps[..., query, key] * rate
    return total / len(walk)


@pytest.mark.parametrize(("length", "tolerance"), [(40, 1e-5), (300, 0.01)])
def test_the_blind_share_matches_whole_attention_maps(length, tolerance):
    """Up to 48 words every query is sampled, so the share is exact."""
    model, walk = tiny_model(), random_walk(KITE, length, 0)
    tokenizer = tiny_tokenizer(WORDS)
    model.config.bos_token_id = tokenizer.bos_token_id
    record = probe(model, KITE, walk, tokenizer=tokenizer)
    expected = shares_by_loops(model, KITE, walk)
    np.testing.assert_allclose(record.attention_blind[..., NEIGHBOUR], expected, atol=tolerance)


def test_heads_that_only_look_a_few_words_back_find_neighbours_but_do_not_beat_it():
    graph = load_graph("grid-4x4")
    model = tiny_model("mistral", sliding_window=4)
    for block in model.model.layers:
        block.self_attn.q_proj.weight.data.zero_()
    record = probe(model, graph, random_walk(graph, 500, 0), tokenizer=tiny_tokenizer(graph.words))
    lead = record.attention_share - record.attention_blind
    assert np.abs(lead[..., NEIGHBOUR]).max() < 0.005
    assert record.attention_share[..., NEIGHBOUR].min() > 0.35

"""The probe on a directed graph, against a loop over the stock model's attention matrices."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks, blind
from tiny_models import tiny_model, tiny_tokenizer

from attention_spectra import probe
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine import attention, kernels
from attention_spectra.llm.measures.theory import Theory

# With a self-loop on `car`, and arrows both ways between `egg` and `house`.
CHAIN = Graph(
    WORDS, [[0, 1, 2, 0, 0], [0, 0, 1, 0, 0], [0, 0, 1, 3, 0], [0, 0, 0, 0, 1], [1, 0, 0, 2, 0]]
)
TOKENIZER = tiny_tokenizer(WORDS)
TOKENS = TOKENIZER.convert_tokens_to_ids(list(WORDS))


@torch.no_grad()
def stock_pass(model, walk):
    ids = torch.tensor([[TOKENIZER.bos_token_id, *(TOKENS[node] for node in walk)]])
    out = model(ids, output_attentions=True)
    return torch.cat(out.attentions).double().numpy(), out.logits[0, 1:].softmax(-1)[:, TOKENS]


def by_side(maps, walk, changed):
    total = np.zeros((*maps.shape[:2], 2))
    for k, word in enumerate(walk):
        weights = changed(maps[:, :, k + 1, : k + 2])
        for j, other in enumerate(walk[: k + 1]):
            sides = np.array([CHAIN.adjacency[other, word], CHAIN.adjacency[word, other]]) > 0
            if other != word and sides.any():
                total += weights[:, :, j + 1, None] * sides / sides.sum()
    return total / len(walk)


@pytest.mark.parametrize(
    ("family", "kernel"),
    [
        *(("llama", kernel) for kernel in ("by word", "by type", "fused by word", "fused by type")),
        ("mistral", "by type"),
    ],
)
def test_type_b_is_split_into_predecessors_and_successors(monkeypatch, kernel, family):
    monkeypatch.setattr(kernels, "FEW_WORDS", 32 if "word" in kernel else 0)
    monkeypatch.setattr(attention, "can_fuse", lambda *_: "fused" in kernel)
    model, walks = tiny_model(family), any_walks(2, 50)
    record = probe(model, CHAIN, walks, tokenizer=TOKENIZER)
    for found, changed in ((record.attention_direction, np.copy), (record.direction_null, blind)):
        expected = [by_side(stock_pass(model, walk)[0], walk, changed) for walk in walks]
        np.testing.assert_allclose(found, np.mean(expected, axis=0), atol=1e-5)
    both = record.attention_direction.sum(axis=-1)
    np.testing.assert_allclose(both, record.attention_share[..., 1], atol=1e-6)


@pytest.mark.parametrize("kind", ["simple", "lazy"])
def test_accuracy_is_the_probability_of_what_may_follow(kind):
    model, (walk,) = tiny_model(), any_walks(1, 50)
    record = probe(model, replace(CHAIN, kind=kind), walk, tokenizer=TOKENIZER)
    allowed = CHAIN.adjacency + np.eye(5) * (kind == "lazy") > 0
    expected = (stock_pass(model, walk)[1].numpy() * allowed[walk]).sum(axis=1)
    np.testing.assert_allclose(record.neighbour_probability[0], expected, atol=1e-5)


def test_an_undirected_graph_has_no_sides():
    record = probe(tiny_model(), KITE, any_walks(1, 20), tokenizer=TOKENIZER)
    assert record.attention_direction is None and record.direction_null is None


def test_the_theory_is_that_of_the_symmetrised_flow():
    found, expected = (Theory.of(g, np.ones(5, int)) for g in (CHAIN, Graph(WORDS, CHAIN.flow)))
    np.testing.assert_allclose(found.neighbours, expected.neighbours)
    np.testing.assert_allclose(found.rewired, expected.rewired)

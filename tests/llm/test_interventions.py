from dataclasses import replace

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from tiny_models import byte_level_tokenizer, tiny_model, tiny_tokenizer

from attention_spectra import load_graph, probe, random_walk, spectrum
from attention_spectra.core.head_choice import matched_heads
from attention_spectra.core.interventions import (
    AblateHeads,
    RemoveModes,
    SubstituteAttention,
)
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.engine.attention import AttentionCall
from attention_spectra.llm.engine.kernels import TokenTypes, Visibility
from attention_spectra.llm.heads import ablated, output_projection
from attention_spectra.llm.interventions import mode_directions, papers_attention
from attention_spectra.llm.measures.shares import node_relations
from attention_spectra.llm.trials import TrialRunner
from attention_spectra.metrics.energy import mode_power

GRID = load_graph("grid-4x4")


@pytest.mark.parametrize("reach", [150, 20])
@pytest.mark.parametrize("neighbours", [True, False])
def test_the_papers_attention_matches_a_loop_over_tokens(neighbours, reach):
    nodes = torch.tensor([[5, *any_walks(1, 149)[0]]])
    value = torch.randn(1, 2, 150, 3, generator=torch.Generator().manual_seed(0))
    shares = np.random.default_rng(0).dirichlet(np.ones(4), 4)
    first = (torch.arange(150) - reach).clamp(min=0)
    visibility = Visibility(first, first.tolist())
    call = AttentionCall(0, value.repeat(1, 2, 1, 1), value, value, visibility, 1, None)
    types = TokenTypes(nodes, node_relations(KITE))
    found = papers_attention(call, types, {}, shares[:, :3], neighbours)
    for token in (0, 1, 2, 9, 127, 128, 149):
        seen, here = np.arange(int(first[token]), token + 1), int(nodes[0, token])
        words = nodes[0, seen].numpy()
        same = (words == here) & (words < 5)
        near = np.pad(KITE.adjacency, (0, 1))[here, words].astype(bool) & ~same & neighbours
        members = (same, near, words == 5, ~same & ~near & (words < 5))
        for head, (a, b, t, rest) in enumerate(shares):
            rho = (a, b, t, rest) if neighbours else (a, 0, t, rest + b)
            weights = sum(r * m / m.sum() for r, m in zip(rho, members, strict=True) if m.any())
            expected = weights / weights.sum() @ value[0, head // 2, seen].numpy()
            np.testing.assert_allclose(found[0, token, head], expected, atol=1e-5)


def read(change, model=None):
    model = model or tiny_model(vocabulary=19, context=1024)
    walk = random_walk(GRID, 600, 0)
    trial = Trial("", 0, GRID.words, walk[None], np.array([[0, 300], [300, 600]]), NO_SAMPLE)
    return TrialRunner(model, tiny_tokenizer(GRID.words)).run(
        GRID, replace(trial, intervention=change)
    )


def test_a_substitute_changes_its_blocks_and_no_earlier_ones():
    intact, changed = read(None), read(SubstituteAttention(1, [[[0.1, 0.8, 0.1]] * 4], True))
    np.testing.assert_allclose(changed.word_means[:2], intact.word_means[:2], atol=1e-5)
    assert np.abs(changed.word_means[2] - intact.word_means[2]).max() > 0.1


def test_a_head_set_to_its_mean_gives_that_mean_after_the_opening_tokens():
    model, seen = tiny_model(), []
    for heads in ([], [(0, 2)]):
        with ablated(model, heads, to_mean=True):
            hook = output_projection(model, 0).register_forward_pre_hook
            with hook(lambda _, inputs: seen.append(inputs[0][0].view(-1, 4, 8))):
                probe(model, KITE, any_walks(1, 50), tokenizer=tiny_tokenizer(WORDS))
    expected, found = (x.clone() for x in seen if len(x) == 51)
    expected[8:, 2] = expected[8:, 2].mean(0)
    torch.testing.assert_close(found, expected)


def test_matched_heads_are_others_of_the_same_blocks():
    heads = [(3, 0), (3, 5), (7, 1)]
    matched = matched_heads(heads, (9, 6), seed=0)
    assert sorted(block for block, _ in matched) == [3, 3, 7] and not {*heads} & {*matched}


@pytest.mark.parametrize(("kind", "gone"), [("low", [1, 2]), ("high", [13, 14, 15])])
def test_removing_a_modes_directions_removes_its_power_and_spares_the_others(kind, gone):
    modes = spectrum(GRID)
    means = modes.eigenvectors / np.sqrt(modes.degrees)[:, None]  # a feature for each mode
    basis = mode_directions(means, GRID, kind, seed=0)
    left = mode_power(means - means @ basis @ basis.T, modes)[1:] / mode_power(means, modes)[1:]
    assert np.flatnonzero(left < 1e-9).tolist() == [mode - 1 for mode in gone]
    assert ((left < 1e-9) | (left > 0.9)).all()


def test_modes_are_removed_in_a_running_model_by_another_walks_directions():
    model, modes = tiny_model(vocabulary=19, context=1024), spectrum(GRID)
    model.model.embed_tokens.weight.data *= 30  # so that two walks agree on the words' means
    intact, without = (read(c, model) for c in (None, RemoveModes("low", 1, 5)))
    before, after = (mode_power(r.word_means[1, -1], modes) for r in (intact, without))
    assert 0 < after[modes.low].sum() < 0.02 * before[modes.low].sum()
    assert after[modes.high].sum() > 0.7 * before[modes.high].sum()


@pytest.mark.parametrize("change", [AblateHeads([(0, 2)], to_mean=True), RemoveModes("low", 1, 5)])
def test_a_change_begins_after_a_chats_header(change):
    tokenizer, seen = byte_level_tokenizer(GRID.words), []
    model, walk = tiny_model(vocabulary=len(tokenizer)), random_walk(GRID, 100, 0)
    trial = Trial("", 0, GRID.words, walk[None], np.array([[0, 100]]), NO_SAMPLE)
    model.model.layers[1].register_forward_pre_hook(lambda _, x: seen.append(x[0][0].clone()))
    states = []
    for intervention in (None, change):
        asked = replace(trial, intervention=intervention, prompt={"chat": True})
        first = TrialRunner(model, tokenizer).run(GRID, asked).word_tokens[0, 0]
        states.append(seen[-1])
    moved = (states[1] - states[0]).norm(dim=1) > 1e-3
    assert first > 20 and not moved[: first - 1].any() and moved[first:].all()

from copy import deepcopy

import numpy as np
import pytest
import torch
from eager_oracle import KITE, WORDS, any_walks
from tiny_models import FAMILIES, tiny_model, tiny_tokenizer

from attention_spectra.core.errors import InputError
from attention_spectra.llm.heads import ablated, head_scores, output_projection, repeated_tokens
from attention_spectra.llm.probe import probe

TOKENIZER = tiny_tokenizer([*WORDS, *"abcdefghij"])


@pytest.mark.parametrize("family", FAMILIES)
def test_ablation_equals_zeroing_the_heads_slice_of_the_projection(family):
    model, heads = tiny_model(family), [(0, 1), (0, 3), (1, 2)]
    edited = deepcopy(model)
    for block, head in heads:
        weight = output_projection(edited, block).weight.data
        by_input = weight if family == "gpt2" else weight.T
        width = len(by_input) // 4
        by_input[head * width : (head + 1) * width] = 0

    def run(model):
        return probe(model, KITE, any_walks(2, 40), tokenizer=TOKENIZER, windows=[(0, 40)])

    intact, expected = run(model), run(edited)
    with ablated(model, heads):
        found = run(model)
    np.testing.assert_array_equal(found.word_means, expected.word_means)
    np.testing.assert_array_equal(found.neighbour_probability, expected.neighbour_probability)
    assert np.abs(found.word_means - intact.word_means).max() > 0.01
    np.testing.assert_array_equal(run(model).word_means, intact.word_means)


@pytest.mark.parametrize("head", [(2, 0), (0, 4), (-1, 0)])
def test_a_head_that_does_not_exist_is_refused(head):
    with pytest.raises(InputError, match="no head"), ablated(tiny_model(), [head]):
        pass


@pytest.mark.parametrize("family", ["llama", "gpt2"])
def test_scores_are_the_attention_after_the_first_occurrence_and_on_the_previous_token(family):
    model = tiny_model(family, context=20)
    ids, period = repeated_tokens(model, TOKENIZER, seed=3)
    assert period == 9
    with torch.no_grad():
        maps = torch.stack(model(ids, output_attentions=True).attentions).numpy()
    repeats = [
        (maps[:, row, :, k], tokens.index(token), k)
        for row, tokens in enumerate(ids.tolist())
        for k, token in enumerate(tokens)
        if tokens.index(token) < k
    ]
    model.set_attn_implementation("sdpa")
    scores = head_scores(model, TOKENIZER, seed=3)
    induction = np.mean([weights[..., first + 1] for weights, first, _ in repeats], axis=0)
    previous = np.mean([weights[..., k - 1] for weights, _, k in repeats], axis=0)
    np.testing.assert_allclose(scores["induction"], induction, atol=1e-6)
    np.testing.assert_allclose(scores["previous_token"], previous, atol=1e-6)
    assert model.config._attn_implementation == "sdpa"

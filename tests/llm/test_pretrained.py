import numpy as np
import pytest
import torch
from eager_oracle import KITE, any_walks

from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import resolve_model
from attention_spectra.llm.probe import probe
from attention_spectra.llm.text.tokens import token_ids

pytestmark = pytest.mark.hub


@pytest.fixture(scope="module")
def source():
    return resolve_model("HuggingFaceTB/SmolLM2-135M")


def test_the_papers_words_are_single_tokens_only_after_a_space(source):
    tokenizer, words = load_tokenizer(source), NOUNS[:16]
    assert len(tokenizer("mango")["input_ids"]) > 1
    assert token_ids(tokenizer, words) == tokenizer(" " + " ".join(words))["input_ids"]


def test_a_real_model_gives_its_own_states_and_probabilities(source):
    model, tokenizer = load_model(source, "cpu"), load_tokenizer(source)
    (walk,) = any_walks(1, 200)
    record = probe(
        model, KITE, walk, tokenizer=tokenizer, sample_layers=[29], sample_positions=range(200)
    )
    text = tokenizer.bos_token + "".join(f" {KITE.words[node]}" for node in walk)
    with torch.no_grad():
        stock = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
    np.testing.assert_allclose(record.sample_states[0], stock.hidden_states[29][0, 1:], atol=0.02)
    on_words = stock.logits[0, 1:].softmax(-1)[:, token_ids(tokenizer, KITE.words)].numpy()
    expected = (on_words * (KITE.adjacency[walk] > 0)).sum(-1)
    np.testing.assert_allclose(record.neighbour_probability[0], expected, atol=1e-4)

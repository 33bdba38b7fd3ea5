"""Prompts, against the tokenizer's own encoding of the whole text and a stock forward pass."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from eager_oracle import KITE, any_walks
from tiny_models import byte_level_tokenizer, open_with_two_tokens, tiny_model, tiny_tokenizer
from tokenizers import decoders, pre_tokenizers

from attention_spectra import InputError, load_record, probe, study
from attention_spectra.core.transcript import write_transcript
from attention_spectra.llm.engine import attention, kernels

NAMES = replace(KITE, words=("New York", "New Delhi", "car", "Zürich", "St. Ives"))
TOKENIZER = byte_level_tokenizer(KITE.words)
MODEL = tiny_model(vocabulary=len(TOKENIZER), context=2048)
HEADER = "<s>user\n{}</s>\n<s>assistant\n"
# The prompt, the graph, and all the text before the first word
CASES = [
    ({}, KITE, "<s> "),
    ({"bos": False}, KITE, " "),
    ({"bos": False, "leading_space": False}, KITE, ""),
    ({"separator": ", "}, KITE, "<s> "),
    ({"separator": "\n"}, KITE, "<s>"),
    ({"separator": " -> ", "prefix": "A {walk}:"}, KITE, "<s>A {walk}: "),
    ({"prefix": "<s>Walk: "}, KITE, "<s>Walk: "),
    ({"chat": True}, KITE, HEADER.format("Continue the sequence.")),
    ({"chat": True, "bos": True, "prefix": "Go {{ on }}"}, KITE, HEADER.format("Go {{ on }}")),
    ({"names": True}, NAMES, "<s> "),
    (
        {"names": True, "separator": ", ", "chat": True},
        NAMES,
        HEADER.format("Continue the sequence."),
    ),
]


@torch.no_grad()
def by_hand(graph, walk, opening, separator):
    """The token ids, word ends, states, shares, null and accuracy of a stock forward pass."""
    words = [graph.words[node] for node in walk]
    encoded = TOKENIZER(
        opening + separator.join(words) + separator.rstrip(" "), add_special_tokens=False
    )
    stops = len(opening) + np.cumsum([len(word + separator) for word in words]) - len(separator)
    offsets = encoded.encodings[0].offsets
    ends = [max(t for t, (a, b) in enumerate(offsets) if a < stop <= b) for stop in stops]
    out = MODEL(
        torch.tensor([encoded["input_ids"]]), output_attentions=True, output_hidden_states=True
    )
    maps, arrows = torch.cat(out.attentions).double().numpy(), graph.adjacency > 0
    share, null = np.zeros((2, *maps.shape[:2], 3))
    for k, query in enumerate(ends):
        seen = [j for j in range(k + 1) if ends[j] > 0]
        on_words = maps[:, :, query, [ends[j] for j in seen]]
        blind = on_words.copy()
        if len(seen) > 2:
            blind[..., :-2] = blind[..., :-2].mean(-1, keepdims=True)
        same = walk[seen] == walk[k]
        near = (arrows | arrows.T)[walk[k], walk[seen]] & ~same
        for total, weights in ((share, on_words), (null, blind)):
            total += np.stack([weights @ same, weights @ near, maps[:, :, query, 0]], -1) / len(
                walk
            )
    gap = TOKENIZER(separator.rstrip(" "), add_special_tokens=False)["input_ids"]
    spaced = [f" {word}" if separator.endswith(" ") else word for word in graph.words]
    firsts = [ids[0] for ids in TOKENIZER(spaced, add_special_tokens=False)["input_ids"]]
    law = out.logits[0, np.array(ends) + len(gap)].softmax(-1).numpy()
    by_node = law[:, firsts] / [firsts.count(token) for token in firsts]
    accuracy = (by_node * arrows[walk]).sum(1)
    return encoded["input_ids"], ends, out.hidden_states[1][0, ends].numpy(), share, null, accuracy


@pytest.mark.parametrize("kernel", ["by word", "by type", "fused by word", "fused by type"])
@pytest.mark.parametrize(("prompt", "graph", "opening"), CASES)
def test_a_prompt_gives_what_the_stock_model_makes_of_its_text(
    monkeypatch, kernel, prompt, graph, opening
):
    monkeypatch.setattr(kernels, "FEW_WORDS", 32 if "word" in kernel else 0)
    monkeypatch.setattr(attention, "can_fuse", lambda *_: "fused" in kernel)
    walks = any_walks(2, 70)
    record = probe(MODEL, graph, walks, tokenizer=TOKENIZER, prompt=prompt, windows=[(0, 70)])
    expected = [by_hand(graph, walk, opening, prompt.get("separator", " ")) for walk in walks]
    ids, ends, states, share, null, accuracy = zip(*expected, strict=True)
    assert [row[row >= 0].tolist() for row in record.token_ids] == list(ids)
    np.testing.assert_array_equal(record.word_tokens, ends)
    means = [np.array(states)[walks == node].mean(0) for node in range(5)]
    np.testing.assert_allclose(record.word_means[1, 0], means, atol=1e-3)
    np.testing.assert_allclose(record.attention_share, np.mean(share, 0), atol=1e-5)
    np.testing.assert_allclose(record.attention_null, np.mean(null, 0), atol=1e-5)
    np.testing.assert_allclose(record.neighbour_probability, accuracy, rtol=1e-3)
    assert np.isfinite(record.theory_fit).all()


def test_a_record_keeps_what_was_read(tmp_path):
    prompt = {"names": True, "separator": "; ", "prefix": "Trip:"}
    record = probe(MODEL, NAMES, [[0, 3], [2, 2]], tokenizer=TOKENIZER, prompt=prompt)
    record.save(tmp_path / "noise-0.5.3.npz")
    assert load_record(tmp_path / "noise-0.5.3.npz").texts == (
        "Trip: New York; Zürich",
        "Trip: car; car",
    )
    write_transcript(tmp_path)
    lines = list(map(json.loads, (tmp_path / "walks.jsonl").read_text().splitlines()))
    assert [(line["condition"], line["placement"]) for line in lines] == [("noise-0.5", 3)] * 2
    for line in lines:
        assert TOKENIZER.decode(line["token_ids"]) == f"<s>{line['text']};"


@pytest.mark.parametrize(
    ("prompt", "graph", "tokenizer", "message"),
    [
        ({"seperator": ","}, KITE, TOKENIZER, "no key `seperator`"),
        ({"separator": ""}, KITE, TOKENIZER, "prompt.separator: it is empty"),
        ({"chat": "yes"}, KITE, TOKENIZER, "prompt.chat: 'yes' is not allowed"),
        (", ", KITE, TOKENIZER, "prompt: give a dict"),
        ({}, NAMES, TOKENIZER, "'New York'.* one token .* prompt.names"),
        ({"chat": True}, KITE, tiny_tokenizer(KITE.words), "has no chat template"),
        ({"bos": True}, KITE, tiny_tokenizer(KITE.words, "absent"), "has no BOS token"),
        ({"separator": "\n"}, KITE, tiny_tokenizer(KITE.words), "drops '\\\\n'"),
        ({"separator": ", "}, KITE, tiny_tokenizer(KITE.words), "share a token with the separator"),
        ({"prefix": "Walk:"}, KITE, tiny_tokenizer(KITE.words), "would read '<unk> apple"),
        ({"names": True}, replace(KITE, words=(*KITE.words[1:], "a</s>")), TOKENIZER, "special"),
    ],
)
def test_a_prompt_that_cannot_be_written_is_refused(prompt, graph, tokenizer, message):
    with pytest.raises(InputError, match=message):
        probe(MODEL, graph, [0, 1, 2], tokenizer=tokenizer, prompt=prompt)


def test_a_tokenizer_that_drops_spaces_is_refused():
    tokenizer = byte_level_tokenizer(KITE.words)
    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.backend_tokenizer.decoder = decoders.Fuse()
    with pytest.raises(InputError, match=r"would read 'appleapplebird.* 'apple apple bird"):
        probe(MODEL, KITE, [0, 1, 2], tokenizer=tokenizer)


@pytest.mark.parametrize(
    ("prompt", "graph", "expected_notice"),
    [
        ({}, KITE, "broken header, '<s> apple bird'"),
        ({"chat": True}, KITE, ""),
        ({"bos": False}, KITE, ""),
        ({"chat": True, "names": True}, NAMES, "'New York', 'New Delhi'"),
    ],
)
def test_what_the_user_may_not_have_meant_gets_a_notice(caplog, prompt, graph, expected_notice):
    probe(MODEL, graph, [0, 1, 2], tokenizer=TOKENIZER, prompt=prompt)
    assert expected_notice in caplog.text
    assert bool(expected_notice) == bool(caplog.text)


def test_a_templates_date_and_bos_token_are_ours_to_set():
    tokenizer = byte_level_tokenizer(KITE.words)
    tokenizer.chat_template = (
        "{{ bos_token }}{{ strftime_now('%d.%m.%Y') }}\n{{ messages[-1].content }}"
    )
    for bos, text in (("auto", "<s>01.01.2025\napple bird"), (False, "01.01.2025\napple bird")):
        record = probe(MODEL, KITE, [0, 1], tokenizer=tokenizer, prompt={"chat": True, "bos": bos})
        assert tokenizer.decode(record.token_ids[0]) == text


def test_the_context_counts_every_token():
    model, prompt = tiny_model(vocabulary=len(TOKENIZER), context=101), {"separator": ", "}
    assert probe(model, KITE, [0] * 50, tokenizer=TOKENIZER, prompt=prompt).token_ids.shape == (
        1,
        101,
    )
    with pytest.raises(InputError, match="use at most 50"):
        probe(model, KITE, [0] * 51, tokenizer=TOKENIZER, prompt=prompt)
    result = study(model, KITE, tokenizer=TOKENIZER, prompt=prompt, placements=1)
    assert result.record("model", "clean", 0).token_ids.shape == (1, 101)


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ({}, "</s><s> apple bird"),
        ({"bos": False}, " apple bird"),
        ({"prefix": "Walk:"}, "</s><s>Walk: apple bird"),
        ({"prefix": "</s><s>Walk:"}, "</s><s>Walk: apple bird"),
    ],
)
def test_the_model_reads_both_of_two_opening_tokens_once(prompt, text):
    tokenizer = open_with_two_tokens(byte_level_tokenizer(KITE.words))
    record = probe(MODEL, KITE, [0, 1], tokenizer=tokenizer, prompt=prompt)
    ids = tokenizer.encode(text, add_special_tokens=False)
    assert record.token_ids.tolist() == [ids]
    assert record.word_tokens.tolist() == [[len(ids) - 2, len(ids) - 1]]

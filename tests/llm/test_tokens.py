import pytest
from tiny_models import tiny_tokenizer
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast

from attention_spectra.core.errors import InputError
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.llm.text.tokens import (
    choose_words,
    opening_tokens,
    single_token_words,
    token_ids,
)


def sentencepiece_like(pieces, split=True):
    """Lower-cases, and puts a dummy space before any text, even one that starts with a space."""
    scored = [("<unk>", 0.0), *((piece, -1.0) for piece in ["▁", *pieces])]
    core = Tokenizer(models.Unigram(scored, unk_id=0))
    steps = [normalizers.Lowercase(), normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    core.normalizer, core.decoder = normalizers.Sequence(steps), decoders.Metaspace()
    if split:
        core.pre_tokenizer = pre_tokenizers.Split("▁", "merged_with_next")
    return PreTrainedTokenizerFast(tokenizer_object=core, unk_token="<unk>")


PIECES = sentencepiece_like(["▁sun", "▁sand", "▁man", "go", "sun"])


def test_words_get_their_token_after_a_space_despite_a_dummy_prefix():
    assert len(PIECES(" sun")["input_ids"]) == 2
    assert token_ids(PIECES, ["sand", "sun"]) == PIECES.convert_tokens_to_ids(["▁sand", "▁sun"])


@pytest.mark.parametrize(
    ("tokenizer", "words", "message"),
    [
        (PIECES, ["sun", "mango", "sun sand"], "'mango', 'sun sand' would not be one token"),
        (PIECES, ["sun", ""], "'' would not be one token"),
        (PIECES, ["sun", "sand", "Sun"], "'sun', 'Sun' share a token"),
        (tiny_tokenizer(["sun"]), ["sun", "moon"], "'moon' would be read as the unknown token"),
        (tiny_tokenizer(["sun"]), ["sun", "<s>"], "'<s>' would be read as"),
        (
            sentencepiece_like(["▁new", "▁york", "▁new▁york"], split=False),
            ["new", "york"],
            "'new' becomes another token in running text",
        ),
    ],
)
def test_unusable_words_are_named(tokenizer, words, message):
    with pytest.raises(InputError, match=message):
        token_ids(tokenizer, words)


def test_candidates_keep_their_order_and_get_distinct_tokens():
    candidates = ["Sun", "mango", "sand", "sun", "?", " man", "man"]
    assert single_token_words(PIECES, candidates) == ["Sun", "sand", "man"]
    assert single_token_words(PIECES, []) == []


@pytest.mark.parametrize(("bos", "opening"), [("added", [1]), ("defined", [1]), ("absent", [])])
def test_exactly_one_bos_where_there_is_one(bos, opening):
    assert opening_tokens(tiny_tokenizer(["sun"], bos)) == opening


@pytest.mark.parametrize(
    ("template", "opening"),
    [("</s> <s> $A", [2, 1]), ("<s> <s> </s> $A </s>", [1, 1, 2]), ("$A </s>", [1])],
)
def test_the_opening_is_all_that_the_tokenizer_puts_before_a_text(template, opening):
    tokenizer = tiny_tokenizer(["sun"])
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        template, special_tokens=[("<s>", 1), ("</s>", 2)]
    )
    assert opening_tokens(tokenizer) == opening


TOKENIZER = tiny_tokenizer(["Oslo", "Rome", "qqq", "x1", NOUNS[2], NOUNS[0], "zzz"])


def test_node_names_are_kept_when_each_is_a_token(caplog):
    assert choose_words(TOKENIZER, ["Rome", "Oslo"]) == ["Rome", "Oslo"]
    assert not caplog.records


def test_otherwise_nouns_and_then_the_tokenizers_own_words(caplog):
    names = ["Rome", "New York", "Oslo", "Lima"]
    assert choose_words(TOKENIZER, names) == [NOUNS[0], NOUNS[2], "qqq", "zzz"]
    assert "'New York', 'Lima'" in caplog.text
    with pytest.raises(InputError, match="only 4 plain words"):
        choose_words(TOKENIZER, [*names, "Bern"])


def test_requested_words_come_first_and_are_checked():
    names = ["Rome", "Oslo"]
    assert choose_words(TOKENIZER, names, ["zzz", "x1", "unused"]) == ["zzz", "x1"]
    with pytest.raises(InputError, match="2 nodes but the list has 1"):
        choose_words(TOKENIZER, names, ["zzz"])
    with pytest.raises(InputError, match="'Lima'"):
        choose_words(TOKENIZER, names, ["zzz", "Lima"])

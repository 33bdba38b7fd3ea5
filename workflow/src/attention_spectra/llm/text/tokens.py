"""Finds the tokens of words in running text, and chooses words that suit a tokenizer.

A model reads a walk on a graph as text, with one word for each node. Unless the prompt allows
longer names, each word must be one token. A word's *step* is the tokens that it adds to such a
text: those of the separator, and then those of the word.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from attention_spectra.core.errors import InputError, listed, notice
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.graphs.nouns import NOUNS


def encode(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    """Each text's token ids, without the special tokens that the tokenizer would add."""
    return tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]


def decode(tokenizer: Any, ids: Sequence[int]) -> str:
    """The text of these tokens, with its spaces as they are."""
    return str(tokenizer.decode(ids, clean_up_tokenization_spaces=False))


def opening_tokens(tokenizer: Any) -> list[int]:
    """The tokens with which a text begins: usually one BOS token, but for GLM `[gMASK]<sop>`.

    They are all that the tokenizer adds before a text. If it adds none, as GPT-2's does, they are
    its BOS token if it defines one.
    """
    (text_ids,) = encode(tokenizer, ["a"])
    with_special = tokenizer("a")["input_ids"]
    if text_ids and with_special[0] != text_ids[0]:
        return with_special[: with_special.index(text_ids[0])]
    return [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]


def decodes_to(tokenizer: Any, ids: Sequence[int], text: str) -> bool:
    """Whether `ids` decode to `text`, up to case and added spaces.

    A tokenizer that loses a letter or joins two words fails this test.
    """
    decoded_words = _normalised_words(decode(tokenizer, ids))
    intended_words = _normalised_words(text)
    if "".join(decoded_words) != "".join(intended_words):
        return False
    return _word_ends(intended_words) <= _word_ends(decoded_words)


def _normalised_words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text).casefold().split()


def _word_ends(words: Sequence[str]) -> set[int]:
    return set(accumulate(len(word) for word in words))


def tokens_after(tokenizer: Any, separator: str, words: Sequence[str]) -> list[list[int]]:
    """Each word's step, unchecked. It is empty if the word merges with the text before it.

    SentencePiece alters whatever starts a text. So each word is encoded twice in a row, and the
    tokens of the first occurrence are dropped.
    """
    if not words:
        return []
    once = encode(tokenizer, words)
    twice = encode(tokenizer, [word + separator + word for word in words])
    steps = []
    for word, first_ids, both_ids in zip(words, once, twice, strict=True):
        is_trimmed = word != "" and word == word.strip()
        stays_apart = both_ids[: len(first_ids)] == first_ids
        steps.append(both_ids[len(first_ids) :] if is_trimmed and stays_apart else [])
    return steps


def word_steps(tokenizer: Any, words: Sequence[str], prompt: Prompt) -> list[list[int]]:
    """Each word's step under this prompt. Raises InputError, which names the unusable words."""
    separator = prompt.separator
    advice = "choose other words"
    if separator != " ":
        advice += ", or another prompt.separator"

    def refuse_any(unusable: Sequence[str], problem: str, advice: str = advice) -> None:
        if unusable:
            raise InputError(f"words: {listed(unusable)} {problem}: {advice}")

    steps = tokens_after(tokenizer, separator, words)
    pairs = list(zip(words, steps, strict=True))
    if prompt.names or separator != " ":
        merged = [word for word, step in pairs if not step]
        refuse_any(merged, "would share a token with the separator")
    if not prompt.names:
        split = [word for word, step in pairs if not _is_one_token(tokenizer, separator, step)]
        refuse_any(split, "would not be one token for this model", f"{advice}, or set prompt.names")
    forbidden = _forbidden_tokens(tokenizer, separator)
    special = [word for word, step in pairs if forbidden & set(step)]
    refuse_any(special, "would be read as the unknown token or another special one")
    refuse_any(_words_with_equal_steps(words, steps), "share a token")
    changed = _first_word_changed_in_text(tokenizer, separator, words, steps)
    if changed is not None:
        refuse_any([changed], "becomes another token in running text")
    return steps


def _is_one_token(tokenizer: Any, separator: str, step: Sequence[int]) -> bool:
    """Whether the word of a step is its last token alone, and any others are the separator's."""
    if len(step) < 2 or separator == " ":
        return len(step) == 1
    before_last = decode(tokenizer, step[:-1])
    return "".join(separator.split()).startswith("".join(before_last.split()))


def _forbidden_tokens(tokenizer: Any, separator: str) -> set[int]:
    """The special tokens that no step may hold. The separator may be a special token on purpose."""
    in_separator = set(encode(tokenizer, [separator])[0]) - {tokenizer.unk_token_id}
    return set(tokenizer.all_special_ids) - in_separator


def _words_with_equal_steps(words: Sequence[str], steps: Sequence[list[int]]) -> list[str]:
    words_by_step = defaultdict(list)
    for word, step in zip(words, steps, strict=True):
        words_by_step[tuple(step)].append(word)
    return [word for group in words_by_step.values() if len(group) > 1 for word in group]


def _first_word_changed_in_text(
    tokenizer: Any, separator: str, words: Sequence[str], steps: Sequence[list[int]]
) -> str | None:
    """The first word that has other tokens than its step when all words are written in a row."""
    if not words:
        return None
    lead_ids, text_ids = encode(tokenizer, [words[0], separator.join([words[0], *words])])
    position = len(lead_ids)
    for word, step in zip(words, steps, strict=True):
        if text_ids[position : position + len(step)] != step:
            return word
        position += len(step)
    return None


def token_ids(tokenizer: Any, words: Sequence[str]) -> list[int]:
    """The id of each word's one token after a space. Raises InputError for unusable words."""
    return [token for (token,) in word_steps(tokenizer, words, PLAIN)]


def single_token_words(
    tokenizer: Any, candidates: Iterable[str], separator: str = " "
) -> list[str]:
    """The candidates that are one token, and not a special one, in their order.

    Of two candidates that have the same token, only the first is returned.
    """
    words = list(candidates)
    taken_tokens = set(tokenizer.all_special_ids)
    usable = []
    for word, step in zip(words, tokens_after(tokenizer, separator, words), strict=True):
        if _is_one_token(tokenizer, separator, step) and step[-1] not in taken_tokens:
            taken_tokens.add(step[-1])
            usable.append(word)
    return usable


def choose_words(
    tokenizer: Any, node_names: Sequence[str], requested: Sequence[str] = (), prompt: Prompt = PLAIN
) -> list[str]:
    """Choose a word for each node: the requested words, else the nodes' names, else nouns."""
    count = len(node_names)
    if requested:
        if len(requested) < count:
            raise InputError(
                f"walk.words: the graph has {count} nodes but the list has {len(requested)} "
                f"words: add {count - len(requested)}, or leave the list out"
            )
        words = list(requested[:count])
    elif prompt.names:
        words = list(node_names)
    else:
        words = _names_or_nouns(tokenizer, node_names, prompt.separator)
    word_steps(tokenizer, words, prompt)  # raises if a word is unusable
    return words


def _names_or_nouns(tokenizer: Any, node_names: Sequence[str], separator: str) -> list[str]:
    """The nodes' names if each is one token. Otherwise nouns for all nodes, with a notice."""
    usable = set(single_token_words(tokenizer, node_names, separator))
    unusable = [name for name in node_names if name not in usable]
    if not unusable:
        return list(node_names)
    nouns = shared_nouns([tokenizer], len(node_names), separator)
    example = nouns[node_names.index(unusable[0])]
    notice(
        f"nouns stand for the graph's nodes, because {listed(unusable, 3)} would not be "
        f"one token for this model ({unusable[0]} is {example!r}, and so on); "
        "prompt.names=true keeps the names"
    )
    return nouns


def shared_nouns(tokenizers: Sequence[Any], count: int, separator: str = " ") -> list[str]:
    """The first `count` built-in nouns that are one token for every one of the tokenizers.

    If there are too few, lower-case words from the first tokenizer's vocabulary follow them.
    """

    def usable_by_all(words: Sequence[str]) -> list[str]:
        for tokenizer in tokenizers:
            words = single_token_words(tokenizer, words, separator)
        return list(words)

    words = usable_by_all(NOUNS)
    if len(words) < count:
        words = usable_by_all([*words, *_vocabulary_words(tokenizers[0])])
    if len(words) >= count:
        return words[:count]
    if len(tokenizers) == 1:
        subject, advice = "the tokenizer has", "list the words"
    else:
        subject, advice = "the compared models share", "set walk.same_words to false"
    if separator != " ":
        advice += ", change prompt.separator"
    raise InputError(
        f"walk.words: the graph has {count} nodes, but {subject} only {len(words)} "
        f"plain words of one token: {advice}, or use a smaller graph"
    )


def _vocabulary_words(tokenizer: Any) -> list[str]:
    """The vocabulary's lower-case words by rising id, which puts the frequent ones first."""
    ids = sorted(tokenizer.get_vocab().values())
    texts = [text.strip() for text in tokenizer.batch_decode([[token] for token in ids])]
    return [text for text in texts if re.fullmatch(r"[a-z]{3,}", text)]

"""Words as tokens, as they appear in running text, and which stand for a graph's nodes."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any

from attention_spectra.core.errors import InputError, listed, notice
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.graphs.nouns import NOUNS


def encode(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    return tokenizer(list(texts), add_special_tokens=False, verbose=False)["input_ids"]


def tokens_after(tokenizer: Any, separator: str, words: Sequence[str]) -> list[list[int]]:
    """The tokens of the separator and each word, or none if they fuse with the word before.

    Each word follows itself, since SentencePiece alters whatever starts a text.
    """
    if not words:
        return []
    alone, twice = encode(tokenizer, words), encode(tokenizer, [w + separator + w for w in words])
    return [
        both[len(first) :] if word and word == word.strip() and both[: len(first)] == first else []
        for word, first, both in zip(words, alone, twice, strict=True)
    ]


def opening_tokens(tokenizer: Any) -> list[int]:
    """One BOS token if the tokenizer adds or defines one, else none."""
    (plain,), marked = encode(tokenizer, ["a"]), tokenizer("a")["input_ids"]
    if plain and marked[0] != plain[0]:
        return marked[:1]
    return [] if tokenizer.bos_token_id is None else [tokenizer.bos_token_id]


def decodes_to(tokenizer: Any, ids: Sequence[int], text: str) -> bool:
    """A tokenizer may fold case and add spaces, but must lose no letter and join no words."""
    decoded = tokenizer.decode(ids, clean_up_tokenization_spaces=False)
    found, meant = (unicodedata.normalize("NFKC", x).casefold().split() for x in (decoded, text))
    found_breaks, meant_breaks = (set(accumulate(map(len, parts))) for parts in (found, meant))
    return "".join(found) == "".join(meant) and meant_breaks <= found_breaks


def _is_one_token(tokenizer: Any, separator: str, step: Sequence[int]) -> bool:
    if len(step) < 2 or separator == " ":
        return len(step) == 1
    return "".join(separator.split()).startswith("".join(tokenizer.decode(step[:-1]).split()))


def word_steps(tokenizer: Any, words: Sequence[str], prompt: Prompt) -> list[list[int]]:
    """The tokens that each word adds to a walk. Raises InputError, naming unusable words."""
    separator, plain = prompt.separator, prompt.separator == " "
    fix = "choose other words" + ("" if plain else ", or another prompt.separator")

    def refuse(faulty: Sequence[str], problem: str, fix: str = fix) -> None:
        if faulty:
            raise InputError(f"words: {listed(faulty)} {problem}: {fix}")

    steps = tokens_after(tokenizer, separator, words)
    pairs = list(zip(words, steps, strict=True))
    if prompt.names or not plain:
        refuse([w for w, step in pairs if not step], "would share a token with the separator")
    if not prompt.names:
        split = [word for word, step in pairs if not _is_one_token(tokenizer, separator, step)]
        refuse(split, "would not be one token for this model", f"{fix}, or set prompt.names")
    special = _special_tokens(tokenizer, separator)
    unknown = [word for word, step in pairs if special & set(step)]
    refuse(unknown, "would be read as the unknown token or another special one")
    owners = defaultdict(list)
    for word, step in pairs:
        owners[tuple(step)].append(word)
    refuse([w for group in owners.values() if len(group) > 1 for w in group], "share a token")
    if words:
        first, joined = encode(tokenizer, [words[0], separator.join([words[0], *words])])
        found = chain(joined[len(first) :], [-1] * sum(map(len, steps)))
        changed = [word for word, step in pairs if step != [next(found) for _ in step]]
        refuse(changed[:1], "becomes another token in running text")
    return steps


def _special_tokens(tokenizer: Any, separator: str) -> set[int]:
    """Those that no word may hold. A separator may be one on purpose."""
    meant = set(encode(tokenizer, [separator])[0]) - {tokenizer.unk_token_id}
    return set(tokenizer.all_special_ids) - meant


def token_ids(tokenizer: Any, words: Sequence[str]) -> list[int]:
    """Each word's one token after a space."""
    return [token for (token,) in word_steps(tokenizer, words, PLAIN)]


def single_token_words(
    tokenizer: Any, candidates: Iterable[str], separator: str = " "
) -> list[str]:
    """The candidates that are one ordinary token, in order. Of two that share one, the first."""
    words = list(candidates)
    taken = set(tokenizer.all_special_ids)
    kept = []
    for word, step in zip(words, tokens_after(tokenizer, separator, words), strict=True):
        if _is_one_token(tokenizer, separator, step) and step[-1] not in taken:
            taken.add(step[-1])
            kept.append(word)
    return kept


def choose_words(
    tokenizer: Any, node_names: Sequence[str], requested: Sequence[str] = (), prompt: Prompt = PLAIN
) -> list[str]:
    """A word for each node: those requested, else the nodes' own names, else nouns."""
    count, separator = len(node_names), prompt.separator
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
        usable = set(single_token_words(tokenizer, node_names, separator))
        unusable = [name for name in node_names if name not in usable]
        words = shared_nouns([tokenizer], count, separator) if unusable else list(node_names)
        if unusable:
            noun = words[node_names.index(unusable[0])]
            notice(
                f"nouns stand for the graph's nodes, because {listed(unusable, 3)} would not be "
                f"one token for this model ({unusable[0]} is {noun!r}, and so on); "
                "prompt.names=true keeps the names"
            )
    word_steps(tokenizer, words, prompt)
    return words


def shared_nouns(tokenizers: Sequence[Any], count: int, separator: str = " ") -> list[str]:
    """The first nouns that are one token for each of the tokenizers."""

    def usable(words: Sequence[str]) -> list[str]:
        for tokenizer in tokenizers:
            words = single_token_words(tokenizer, words, separator)
        return list(words)

    words, first = usable(NOUNS), tokenizers[0]
    if len(words) < count:
        # Tokens with low ids are the frequent ones.
        tokens = [[token] for token in sorted(first.get_vocab().values())]
        texts = (text.strip() for text in first.batch_decode(tokens))
        words = usable([*words, *(text for text in texts if re.fullmatch(r"[a-z]{3,}", text))])
    if len(words) < count:
        alone = len(tokenizers) == 1
        has = "the tokenizer has" if alone else "the compared models share"
        fix = "list the words" if alone else "set walk.same_words to false"
        fix += "" if separator == " " else ", change prompt.separator"
        raise InputError(
            f"walk.words: the graph has {count} nodes, but {has} only {len(words)} "
            f"plain words of one token: {fix}, or use a smaller graph"
        )
    return words[:count]

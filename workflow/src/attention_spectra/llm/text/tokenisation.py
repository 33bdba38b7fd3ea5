"""The text and the tokens of a walk under a prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

import numpy as np
from jinja2 import TemplateError

from attention_spectra.core.arrays import Ints
from attention_spectra.core.errors import InputError, first_line, listed, notice
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.llm.text.tokens import (
    decodes_to,
    encode,
    opening_tokens,
    tokens_after,
    word_steps,
)

REQUEST = "Continue the sequence."  # the user's turn of a chat, if there is no prefix
DATE = date(2025, 1, 1)  # in place of TODAY, so that a record does not depend on the day
TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
REPLY = "WALK"


def _agreeing(sequences: Sequence[Sequence[Any]]) -> int:
    """For how many items they all begin alike."""
    columns = map(set, zip(*sequences, strict=False))
    return len(list(takewhile(lambda column: len(column) == 1, columns)))


@dataclass(frozen=True)
class Tokenisation:
    """Lists go by node."""

    words: Sequence[str]
    opening: str  # the text before the first word, less an added BOS token
    separator: str
    starts: list[list[int]]  # the tokens of a walk up to the end of its first word
    steps: list[list[int]]  # those that a further word adds, with its separator

    @cached_property
    def shared(self) -> list[int]:
        """How every step begins. After it the model chooses a word, so a walk ends with it too."""
        return self.steps[0][: _agreeing([step[:-1] for step in self.steps])]

    @property
    def choices(self) -> list[int]:
        """The token by which the model chooses each word."""
        return [step[len(self.shared)] for step in self.steps]

    @property
    def is_even(self) -> bool:
        """Whether all walks have their words at the same tokens."""
        return all(len(set(map(len, own))) == 1 for own in (self.starts, self.steps))

    def _parts(self, walk: Ints) -> list[list[int]]:
        return [self.starts[walk[0]], *(self.steps[node] for node in walk[1:])]

    def ids(self, walk: Ints) -> list[int]:
        return [*chain(*self._parts(walk)), *self.shared]

    def ends(self, walk: Ints) -> Ints:
        """Where in `ids` each word has its last token."""
        return np.cumsum([len(part) for part in self._parts(walk)]) - 1

    def text(self, walk: Ints) -> str:
        return self.opening + self.separator.join(self.words[node] for node in walk)

    def longest_walk(self, tokens: int) -> int:
        """The words that fit into so many tokens, whichever they are."""
        room = tokens - max(map(len, self.starts)) - len(self.shared)
        return max(0, 1 + room // max(map(len, self.steps)))


def tokenise(tokenizer: Any, words: Sequence[str], prompt: Prompt = PLAIN) -> Tokenisation:
    """Raises InputError unless the tokens are those of the intended text."""
    separator, steps = prompt.separator, word_steps(tokenizer, words, prompt)
    opening = _chat_header(tokenizer, prompt) if prompt.chat else prompt.prefix
    if prompt.leading_space and separator.endswith(" ") and not opening[-1:].isspace():
        opening += " "
    if opening == " ":
        firsts = tokens_after(tokenizer, " ", words)
    else:
        firsts = encode(tokenizer, [opening + word for word in words])
    if separator.strip(" ") and steps == tokens_after(tokenizer, " ", words):
        raise InputError(f"prompt.separator: this tokenizer drops {separator!r}: choose another")
    text = opening + separator.join([words[0], *words])
    if not decodes_to(tokenizer, ids := [*firsts[0], *chain(*steps)], text):
        raise _misread(tokenizer, ids, text, prompt)
    bos = _added_bos(tokenizer, prompt, firsts[0])
    return Tokenisation(words, opening, separator, [[*bos, *own] for own in firsts], steps)


def _misread(tokenizer: Any, ids: list[int], text: str, prompt: Prompt) -> InputError:
    found, meant = tokenizer.decode(ids).strip(), text.strip()
    start = max(0, _agreeing([found, meant]) - 20)
    return InputError(
        f"tokenizer: the model would read {found[start : start + 50]!r} where "
        f"{meant[start : start + 50]!r} is meant: {'change the prompt, or ' * (prompt != PLAIN)}"
        "give a tokenizer that keeps this text. A byte-level one loses its spaces under Llama's "
        "class: load it with PreTrainedTokenizerFast"
    )


def _added_bos(tokenizer: Any, prompt: Prompt, first: list[int]) -> list[int]:
    """A chat template writes its own, and so may a prefix."""
    bos = opening_tokens(tokenizer)
    if prompt.bos is True and not bos:
        raise InputError("prompt.bos: this tokenizer has no BOS token: leave the key out")
    wanted = not prompt.chat if prompt.bos == "auto" else prompt.bos
    return bos if wanted and first[:1] != bos else []


def _chat_header(tokenizer: Any, prompt: Prompt) -> str:
    """All that comes before the assistant's reply."""
    if not getattr(tokenizer, "chat_template", None):
        raise InputError(
            f"prompt.chat: the tokenizer {tokenizer.name_or_path} has no chat template: choose an "
            "instruction-tuned model, or leave the key out"
        )
    turns = {"user": prompt.prefix or REQUEST, "assistant": REPLY}
    try:
        template = tokenizer.get_chat_template()
        text = tokenizer.apply_chat_template(
            [{"role": role, "content": content} for role, content in turns.items()],
            tokenize=False,
            continue_final_message=True,
            chat_template=TODAY.sub(lambda call: repr(DATE.strftime(call[2])), template),
            **({"bos_token": ""} if prompt.bos is False else {}),
        )
    except (TemplateError, ValueError) as error:
        raise InputError(
            f"prompt.chat: the chat template takes no reply to continue ({first_line(error)}): "
            "write its header into prompt.prefix instead"
        ) from error
    return str(text).rpartition(REPLY)[0]


def remark_on(tokenizer: Any, tokenisation: Tokenisation, prompt: Prompt) -> None:
    """Notices of what the user may not have meant."""
    if (template := getattr(tokenizer, "chat_template", None)) and not prompt.chat:
        first = tokenizer.decode(tokenisation.starts[0][:1])
        broken = first == tokenizer.bos_token and str(template).count(first) > 1
        if broken and not prompt.prefix:
            notice(
                f"this model's BOS token {first} opens a turn of its chat template, so it reads a "
                f"broken header, {first + tokenisation.text(np.arange(2))!r}: "
                "set prompt.chat=true, or prompt.bos=false"
            )
        elif prompt == PLAIN:
            notice("this model reads plain text, but has a chat template: prompt.chat=true uses it")
    owners = Counter(choices := tokenisation.choices)
    if alike := [
        w for w, token in zip(tokenisation.words, choices, strict=True) if owners[token] > 1
    ]:
        notice(
            f"{listed(alike, 4)} begin with the same token as another name. Its probability is "
            "shared evenly among them, so accuracy is understated and errors are overstated"
        )

"""Turns walks on a graph into the text and the token ids that a model reads under a prompt.

Each node's word is tokenised and checked once. A walk's ids are then joined from those pieces, so
the position of every word among the tokens is known.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from jinja2 import TemplateError

from attention_spectra.core.arrays import Ints
from attention_spectra.core.errors import InputError, first_line, listed, notice
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.llm.text.tokens import (
    decode,
    decodes_to,
    encode,
    opening_tokens,
    tokens_after,
    word_steps,
)

DEFAULT_USER_MESSAGE = "Continue the sequence."  # of a chat whose prompt has no prefix
REPLY_PLACEHOLDER = "WALK"
# Some chat templates write today's date. It is fixed, so that a result does not depend on the day.
TODAY_IN_TEMPLATE = re.compile(r"""strftime_now\(\s*(["'])(?P<format>.*?)\1\s*\)""")
FIXED_DATE = date(2025, 1, 1)


@dataclass(frozen=True)
class Tokenisation:
    """The pieces from which any walk's token ids are joined. Each list has one item per node.

    For the text "<s> apple, bird, car,", the start of apple is `<s>`, ` apple`, the step of bird
    is `,`, ` bird`, and the tokens that all steps share are `,`.
    """

    words: Sequence[str]
    opening: str  # the text before the first word, without an added BOS token
    separator: str
    starts: list[list[int]]  # all tokens up to the end of the word, if it is the walk's first
    steps: list[list[int]]  # the tokens of the separator and the word, anywhere else

    @cached_property
    def shared(self) -> list[int]:
        """The tokens with which every step begins, such as a comma.

        The model chooses the next word only after them, so a walk's ids end with them too.
        """
        return self.steps[0][: _common_prefix_length([step[:-1] for step in self.steps])]

    @property
    def choices(self) -> list[int]:
        """Each word's first token after the shared ones. Its probability stands for the word's."""
        return [step[len(self.shared)] for step in self.steps]

    @property
    def is_even(self) -> bool:
        """Whether all walks have their words at the same token positions, and so can be batched."""
        start_lengths = {len(start) for start in self.starts}
        step_lengths = {len(step) for step in self.steps}
        return len(start_lengths) == 1 and len(step_lengths) == 1

    def _pieces(self, walk: Ints) -> list[list[int]]:
        return [self.starts[walk[0]], *(self.steps[node] for node in walk[1:])]

    def ids(self, walk: Ints) -> list[int]:
        """All token ids that the model is given for this walk."""
        return [*chain(*self._pieces(walk)), *self.shared]

    def ends(self, walk: Ints) -> Ints:
        """The position in `ids` of each word's last token."""
        return np.cumsum([len(piece) for piece in self._pieces(walk)]) - 1

    def text(self, walk: Ints) -> str:
        """The walk as text, without an added BOS token or a closing separator."""
        return self.opening + self.separator.join(self.words[node] for node in walk)

    def longest_walk(self, tokens: int) -> int:
        """How many words fit into this many tokens, even if each is the longest word."""
        room = tokens - max(map(len, self.starts)) - len(self.shared)
        return max(0, 1 + room // max(map(len, self.steps)))


def tokenise(tokenizer: Any, words: Sequence[str], prompt: Prompt = PLAIN) -> Tokenisation:
    """Tokenise the nodes' words. Raises InputError unless they decode to the intended text."""
    separator = prompt.separator
    steps = word_steps(tokenizer, words, prompt)
    opening = _chat_header(tokenizer, prompt) if prompt.chat else prompt.prefix
    if prompt.leading_space and separator.endswith(" ") and not opening[-1:].isspace():
        opening += " "
    if opening == " ":  # SentencePiece would add a second space to it
        starts = tokens_after(tokenizer, " ", words)
    else:
        starts = encode(tokenizer, [opening + word for word in words])

    if separator.strip(" ") and steps == tokens_after(tokenizer, " ", words):
        raise InputError(f"prompt.separator: this tokenizer drops {separator!r}: choose another")
    sample_text = opening + separator.join([words[0], *words])
    sample_ids = [*starts[0], *chain(*steps)]
    if not decodes_to(tokenizer, sample_ids, sample_text):
        raise _wrong_text_error(decode(tokenizer, sample_ids).strip(), sample_text.strip(), prompt)

    bos = _bos_to_add(tokenizer, prompt, starts[0])
    return Tokenisation(words, opening, separator, [[*bos, *start] for start in starts], steps)


def _common_prefix_length(sequences: Sequence[Sequence[Any]]) -> int:
    length = 0
    for items in zip(*sequences, strict=False):
        if len(set(items)) > 1:
            break
        length += 1
    return length


def _wrong_text_error(decoded: str, intended: str, prompt: Prompt) -> InputError:
    """The error that shows both texts around their first difference."""
    start = max(0, _common_prefix_length([decoded, intended]) - 20)
    excerpt = slice(start, start + 50)
    advice = "give a tokenizer that keeps this text"
    if prompt != PLAIN:
        advice = f"change the prompt, or {advice}"
    return InputError(
        f"tokenizer: the model would read {decoded[excerpt]!r} where {intended[excerpt]!r} is "
        f"meant: {advice}. A byte-level one loses its spaces under Llama's class: load it with "
        "PreTrainedTokenizerFast"
    )


def _bos_to_add(tokenizer: Any, prompt: Prompt, text_ids: list[int]) -> list[int]:
    """The opening tokens to put before `text_ids`, unless the text already begins with them.

    By default a chat gets none, because its template writes whichever it needs.
    """
    bos = opening_tokens(tokenizer)
    if prompt.bos is True and not bos:
        raise InputError("prompt.bos: this tokenizer has no BOS token: leave the key out")
    wanted = not prompt.chat if prompt.bos == "auto" else prompt.bos
    already_there = text_ids[: len(bos)] == bos
    return bos if wanted and not already_there else []


def _chat_header(tokenizer: Any, prompt: Prompt) -> str:
    """The text of a chat up to where the assistant's reply begins. The walk is that reply."""
    if not getattr(tokenizer, "chat_template", None):
        raise InputError(
            f"prompt.chat: the tokenizer {tokenizer.name_or_path} has no chat template: choose an "
            "instruction-tuned model, or leave the key out"
        )
    messages = [
        {"role": "user", "content": prompt.prefix or DEFAULT_USER_MESSAGE},
        {"role": "assistant", "content": REPLY_PLACEHOLDER},
    ]
    template_variables = {"bos_token": ""} if prompt.bos is False else {}
    try:
        text = tokenizer.apply_chat_template(
            messages,
            tokenize=False,
            continue_final_message=True,
            chat_template=_with_fixed_date(tokenizer.get_chat_template()),
            **template_variables,
        )
    except (TemplateError, ValueError) as error:
        raise InputError(
            f"prompt.chat: the chat template takes no reply to continue ({first_line(error)}): "
            "write its header into prompt.prefix instead"
        ) from error
    return str(text).rpartition(REPLY_PLACEHOLDER)[0]


def _with_fixed_date(template: str) -> str:
    return TODAY_IN_TEMPLATE.sub(lambda call: repr(FIXED_DATE.strftime(call["format"])), template)


def remark_on(tokenizer: Any, tokenisation: Tokenisation, prompt: Prompt) -> None:
    """Give notices about a prompt or words that are allowed, but probably not what was meant."""
    if getattr(tokenizer, "chat_template", None) and not prompt.chat:
        _notice_unused_chat_template(tokenizer, tokenisation, prompt)
    _notice_equal_first_tokens(tokenisation)


def _notice_unused_chat_template(
    tokenizer: Any, tokenisation: Tokenisation, prompt: Prompt
) -> None:
    first_token = decode(tokenizer, tokenisation.starts[0][:1])
    # A BOS token that the template writes more than once marks a turn, and a role should follow it.
    repeated_in_template = str(tokenizer.chat_template).count(first_token) > 1
    if first_token == tokenizer.bos_token and repeated_in_template and not prompt.prefix:
        example = first_token + tokenisation.text(np.arange(2))
        notice(
            f"this model's BOS token {first_token} opens a turn of its chat template, so it reads "
            f"a broken header, {example!r}: set prompt.chat=true, or prompt.bos=false"
        )
    elif prompt == PLAIN:
        notice("this model reads plain text, but has a chat template: prompt.chat=true uses it")


def _notice_equal_first_tokens(tokenisation: Tokenisation) -> None:
    words_per_token = Counter(tokenisation.choices)
    pairs = zip(tokenisation.words, tokenisation.choices, strict=True)
    ambiguous = [word for word, token in pairs if words_per_token[token] > 1]
    if ambiguous:
        notice(
            f"{listed(ambiguous, 4)} begin with the same token as another name. Its probability is "
            "shared evenly among them, so accuracy is understated and errors are overstated"
        )

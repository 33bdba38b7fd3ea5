"""A model's description and words: from the store, or else from the model's own files.

transformers takes seconds to import, so it waits until the store has no answer.
"""

import json
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attention_spectra.core.errors import LOGGER, notice
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.core.store import DESCRIPTION, Store, context_key, words_key

if TYPE_CHECKING:
    from attention_spectra.graphs.graph import Graph
    from attention_spectra.graphs.vocabulary import Vocabulary

Facts = Mapping[str, Any]


def described(store: Store, model: Facts, keep: bool = True) -> dict[str, Any]:
    """A `ModelSource`'s fields, for the `model` and `tokenizer` that `model` names."""
    if (facts := store.facts(DESCRIPTION)) is None:
        facts = _resolved(model["model"], model["tokenizer"])
        if keep:
            store.keep_facts(DESCRIPTION, facts)
    return _located(facts, model)


def stored_source(entry: Path, model: Facts) -> dict[str, Any]:
    """The same, from the job `model`."""
    return _located(json.loads((entry / "model.json").read_bytes()), model)


def _located(facts: Facts, model: Facts) -> dict[str, Any]:
    """A folder is known by its files, and may have moved."""
    moved = {} if facts["commit"] else {"name": model["model"]}
    if not facts["tokenizer_commit"]:
        moved["tokenizer"] = model["tokenizer"] or model["model"]
    return {**facts, **moved}


@dataclass(frozen=True)
class Speller:
    """A model, as far as the choice of words goes."""

    label: str
    store: Store
    source: Facts
    loaded_tokenizer: Any = None
    prompt: Prompt = PLAIN
    keep: bool = True  # whether the store is written to

    @property
    def tokenizer(self) -> Any:
        loaded = self.loaded_tokenizer
        return _tokenizer(self.prompt.chat, **self.source) if loaded is None else loaded

    def remembered(self, key: str, find: Callable[[], Facts]) -> Facts:
        if (facts := self.store.facts(key)) is None:
            facts = find()
            if self.keep:
                self.store.keep_facts(key, facts)
        return facts

    def own_choice(self, names: Sequence[str], requested: Sequence[str]) -> Facts:
        """The `words` that it reads when alone, and the `notices` that choosing them gave."""

        def choose() -> Facts:
            from attention_spectra.llm.text.tokenisation import remark_on, tokenise
            from attention_spectra.llm.text.tokens import choose_words

            with _held_back() as heard:
                words = choose_words(self.tokenizer, names, requested, self.prompt)
            with _held_back() as remarks:
                remark_on(self.tokenizer, tokenise(self.tokenizer, words, self.prompt), self.prompt)
            return {"words": words, "notices": heard, "remarks": remarks}

        return self.remembered(words_key(names, requested, prompt=self.prompt), choose)

    def context(self, words: Sequence[str]) -> int:
        """The most of these words that a walk can have."""

        def count() -> Facts:
            from attention_spectra.llm.text.tokenisation import tokenise
            from attention_spectra.llm.text.tokens import opening_tokens

            tokens = self.source["context"] + len(opening_tokens(self.tokenizer))
            return {"context": tokenise(self.tokenizer, words, self.prompt).longest_walk(tokens)}

        plain = self.prompt == PLAIN
        facts = self.source if plain else self.remembered(context_key(words, self.prompt), count)
        return int(facts["context"])


@contextmanager
def _held_back() -> Iterator[list[str]]:
    heard: list[str] = []

    def hold_back(record: logging.LogRecord) -> bool:
        heard.append(record.getMessage())
        return False

    LOGGER.addFilter(hold_back)
    try:
        yield heard
    finally:
        LOGGER.removeFilter(hold_back)


def fitted_vocabulary(
    readers: Sequence[Speller], words: Sequence[str], graph: "Graph", length: int | str, key: str
) -> "Vocabulary":
    """With a `length` that all the readers can hold. `key` is the config's."""
    from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length

    context, name = min((own.context(words), own.source["name"]) for own in readers)
    fitting = fitting_length(length, graph, context, name, key)
    return Vocabulary(tuple(words), fitting, readers[0].prompt.changes)


def shared_words(
    compared: Sequence[Speller],
    names: Sequence[str],
    requested: Sequence[str],
    readers: Sequence[Speller] = (),
) -> tuple[str, ...]:
    """The words that the models would each choose, or if they disagree, nouns that suit all.

    Notices are about the `readers` among them, or else about all.
    """
    choices = [model.own_choice(names, requested) for model in compared]
    words = list(choices[0]["words"])
    if any(list(choice["words"]) != words for choice in choices):
        words = _shared_nouns(compared, names, requested)
    said = []
    for model, choice in zip(compared, choices, strict=True):
        if readers and model not in readers:
            continue
        said += [f"{model.label}: {line}" for line in choice.get("remarks", [])]
        moved = [pair for pair in zip(words, choice["words"], strict=True) if pair[0] != pair[1]]
        if not moved:
            said += choice["notices"]
            continue
        said.append(
            f"compared models read the same words, so {model.label} has other words than it "
            f"would alone on {len(moved)} of {len(words)} nodes, such as {moved[0][0]!r} for "
            f"{moved[0][1]!r} (walk.same_words=false lets each model choose)"
        )
    for line in dict.fromkeys(said):
        notice(line)
    return tuple(words)


def _shared_nouns(
    compared: Sequence[Speller], names: Sequence[str], requested: Sequence[str]
) -> list[str]:
    def choose() -> Facts:
        from attention_spectra.llm.text.tokens import shared_nouns

        tokenizers = [model.tokenizer for model in compared]
        return {"words": shared_nouns(tokenizers, len(names), prompt.separator)}

    prompt, identities = compared[0].prompt, (model.store.folder.name for model in compared)
    key = words_key(names, requested, *identities, prompt=prompt)
    return list(compared[0].remembered(key, choose)["words"])


@cache
def _resolved(model: str, tokenizer: str | None) -> Facts:
    from attention_spectra.llm.models.source import resolve_model

    return asdict(resolve_model(model, tokenizer))


@cache
def _tokenizer(chat: bool, **source: Any) -> Any:
    from attention_spectra.llm.models import hub
    from attention_spectra.llm.models.loading import load_tokenizer
    from attention_spectra.llm.models.source import ModelSource

    tokenizer = load_tokenizer(model := ModelSource(**source))
    name, commit = model.tokenizer, model.tokenizer_commit
    if chat and commit and not (tokenizer.chat_template or model.tokenizer_files):
        # Commit 5dbe2f3 neither listed a tokenizer's files nor fetched that of its template.
        hub.download_tokenizer(name, commit, hub.listing(name, commit))
        return load_tokenizer(model)
    return tokenizer

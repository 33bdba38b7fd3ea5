"""Chooses the words that a language model reads on a graph's nodes, and counts how many fit.

Each word must suit the model's tokenizer, usually by being one token. The answers are kept in the
model's store, so the tokenizer and its module are loaded only if the store has none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from attention_spectra.core.errors import collected_notices, notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.prompt import PLAIN, Prompt
from attention_spectra.core.store import Note, context_key, spare_words_key, words_key
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.models import SharedWordsParams


@dataclass(frozen=True)
class WordChooser:
    """One model's choice of words for some nodes. `requested` is the user's `walk.words`."""

    model: StoredModel
    source: ModelSource
    node_names: Sequence[str]
    requested: Sequence[str]
    prompt: Prompt

    def tokenizer(self) -> Any:
        return self.model.load_tokenizer(self.source, self.prompt.chat)

    def choose_alone(self) -> Note:
        """Choose the `words`, with `notices` on the choice and `remarks` on their tokenisation."""

        def choose() -> Note:
            from attention_spectra.llm.text.tokenisation import remark_on, tokenise
            from attention_spectra.llm.text.tokens import choose_words

            tokenizer = self.tokenizer()
            with collected_notices(show=False) as notices:
                words = choose_words(tokenizer, self.node_names, self.requested, self.prompt)
            with collected_notices(show=False) as remarks:
                remark_on(tokenizer, tokenise(tokenizer, words, self.prompt), self.prompt)
            return {"words": list(words), "notices": notices, "remarks": remarks}

        return self.model.remember(words_key(self.node_names, self.requested, self.prompt), choose)

    def spare_words(self, words: Sequence[str], count: int) -> list[str]:
        """Up to `count` built-in nouns of one token, none of which has the token of a word."""

        def choose() -> Note:
            from attention_spectra.llm.text.tokens import single_token_words

            usable = single_token_words(self.tokenizer(), [*words, *NOUNS], self.prompt.separator)
            return {"words": [word for word in usable if word not in words][:count]}

        key = spare_words_key(words, count, self.prompt)
        return list(self.model.remember(key, choose)["words"])

    def longest_walk(self, words: Sequence[str]) -> int:
        """The length, in words, of the longest walk that fits the model's context."""
        if self.prompt == PLAIN:
            return self.source.context

        def count() -> Note:
            from attention_spectra.llm.text.tokenisation import tokenise
            from attention_spectra.llm.text.tokens import opening_tokens

            tokenizer = self.tokenizer()
            tokens = self.source.context + len(opening_tokens(tokenizer))
            return {"context": tokenise(tokenizer, words, self.prompt).longest_walk(tokens)}

        return int(self.model.remember(context_key(words, self.prompt), count)["context"])

    def notices_on(self, words: Sequence[str], label: str) -> list[str]:
        """What the user should know if the model, called `label`, reads these words."""
        choice = self.choose_alone()
        remarks = [f"{label}: {remark}" for remark in choice.get("remarks", [])]
        replaced = [
            (new, old) for new, old in zip(words, choice["words"], strict=True) if new != old
        ]
        if not replaced:
            return remarks + list(choice["notices"])
        new, old = replaced[0]
        return [
            *remarks,
            f"compared models read the same words, so {label} has other words than it would alone "
            f"on {len(replaced)} of {len(words)} nodes, such as {new!r} for {old!r} "
            "(walk.same_words=false lets each model choose)",
        ]


def word_choosers(
    task: Task[SharedWordsParams], node_names: Sequence[str], requested: Sequence[str]
) -> list[WordChooser]:
    """A chooser for each model among the job's inputs."""
    return [
        WordChooser(
            StoredModel(job.params, task.params.versions, task.workspace),
            ModelSource.load(task.folders[job]),
            node_names,
            requested,
            task.params.prompt,
        )
        for job in task.job.inputs_from("model")
    ]


def choose_shared_words(choosers: Sequence[WordChooser]) -> list[str]:
    """The words that the models would each choose or, if they disagree, nouns that suit all."""
    first, *others = choosers
    words = list(first.choose_alone()["words"])
    choices = [list(chooser.choose_alone()["words"]) for chooser in others]
    if all(choice == words for choice in choices):
        return words

    def choose() -> Note:
        from attention_spectra.llm.text.tokens import shared_nouns

        tokenizers = [chooser.tokenizer() for chooser in choosers]
        return {"words": shared_nouns(tokenizers, len(words), first.prompt.separator)}

    identities = [chooser.model.params.identity for chooser in choosers]
    key = words_key(first.node_names, first.requested, first.prompt, identities)
    return list(first.model.remember(key, choose)["words"])


def give_notices(
    choosers: Sequence[WordChooser], words: Sequence[str], labels: dict[str, str]
) -> None:
    """Give each notice about these words once. `labels` has the models' names by identity."""
    messages = [
        message
        for chooser in choosers
        for message in chooser.notices_on(words, labels[chooser.model.params.identity])
    ]
    for message in dict.fromkeys(messages):
        notice(message)

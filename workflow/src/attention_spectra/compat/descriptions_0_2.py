"""Completes the description of a model that release 0.1 or 0.2 stored.

Those releases gave a model only the first of the tokens with which its tokenizer opens a text, and
did not note how many there are. Where there are several, their records are wrong.
"""

from dataclasses import replace

from attention_spectra.llm.models import hub
from attention_spectra.llm.models.loading import load_tokenizer
from attention_spectra.llm.models.source import ModelSource
from attention_spectra.llm.text.tokens import opening_tokens


def with_opening_length(source: ModelSource) -> ModelSource:
    """The description with its `opening_length`, and a `context` that allows for those tokens.

    This loads the tokenizer at its pinned commit, and raises InputError if that is impossible.
    """
    if source.opening_length is not None:
        return source
    length = len(opening_tokens(load_tokenizer(source)))
    uncounted = max(0, length - 1)
    return replace(source, opening_length=length, context=source.context - uncounted)


def download_chat_template(source: ModelSource) -> bool:
    """Download the tokenizer's files that release 0.1 left out. Return whether that was needed.

    That release neither listed a hub tokenizer's files nor downloaded its chat template.
    """
    name, commit = source.tokenizer, source.tokenizer_commit
    if commit is None or source.tokenizer_files:
        return False
    hub.download_tokenizer(name, commit, hub.listing(name, commit))
    return True

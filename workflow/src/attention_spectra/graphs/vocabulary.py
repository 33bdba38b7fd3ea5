"""Which words stand on a graph's nodes, and how long the walks on it are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from attention_spectra.core.errors import InputError, notice
from attention_spectra.graphs.coverage import wanted_width
from attention_spectra.graphs.graph import Graph

PAPER_LENGTH = 2560


@dataclass(frozen=True)
class Vocabulary:
    """The words, the length and the prompt with which a subject reads walks on one graph."""

    words: tuple[str, ...]  # on the graph's nodes, in the first placement
    length: int
    # The prompt's settings that differ from the plain one's.
    prompt: dict[str, Any] | None = field(default=None, hash=False)
    spare_words: tuple[str, ...] = ()  # others that the subject can read, if a design asked for any


def plain_words(graph: Graph, requested: Sequence[str]) -> tuple[str, ...]:
    """The words where no tokenizer has a say: the requested ones, or else the nodes' names."""
    nodes = len(graph.words)
    if requested and len(set(requested[:nodes])) < nodes:
        raise InputError(
            f"config key `walk.words`: the graph has {nodes} nodes, so list that many "
            f"different words, not {len(set(requested[:nodes]))}"
        )
    return tuple(requested[:nodes]) or graph.words


def fitting_length(
    length: int | str,
    graph: Graph,
    context: int | None = None,
    model: str = "the model",
    key: str = "walk.length",
) -> int:
    """Resolve the config's `length` for a model that can read `context` words.

    Only "auto" shrinks to fit. A number is kept or refused, under the name of its config `key`.
    """
    nodes = len(graph.words)
    if context is not None and context < 2 * nodes:
        raise InputError(
            f"{model} reads at most {context} words, too few to list {nodes} nodes and walk on "
            "them: choose a smaller graph or a model with a longer context"
        )
    if isinstance(length, str):
        usual = max(PAPER_LENGTH, 10 * nodes + 1)
        wanted = max(usual, 2 * wanted_width(graph, usual))
        if wanted > usual:
            notice(f"to visit all of this graph's nodes, walks should have {wanted} words")
        if context is not None and context < wanted:
            notice(f"{model} reads at most {context} words, so walks have that many, not {wanted}")
            return context
        return wanted
    if context is not None and length > context:
        raise InputError(
            f"config key `{key}`: {model} reads at most {context} words, not {length}; lower it"
        )
    if length < 2 * nodes:
        raise InputError(
            f"config key `{key}`: {length} words are too few to list {nodes} nodes and "
            f"walk on them; give at least {2 * nodes}, and better over {10 * nodes}"
        )
    return length

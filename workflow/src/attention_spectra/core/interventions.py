"""Interventions: ways of changing a language model for one forward pass.

These classes only say what is to be done, and `llm/trials.py` does it. Each one's `key` is part of
the key of the record that it yields. Stored records are found by it, so its form must not change.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from numbers import Integral
from typing import Any, Literal

from attention_spectra.core.errors import InputError

Head = tuple[int, int]  # (block, head)
# Begins the fingerprint of a function that has none, and the key of a record that must not last.
UNSTORED = "unstored"


@dataclass(frozen=True)
class Intervention:
    """A change to the model. `first + second` applies both."""

    @property
    def key(self) -> dict[str, Any]:
        raise NotImplementedError

    @property
    def parts(self) -> Sequence["Intervention"]:
        return [self]

    @property
    def edits(self) -> list["EditStates"]:
        """The parts that call a user's function."""
        return [part for part in self.parts if isinstance(part, EditStates)]

    def check(self, blocks: int, heads: int) -> None:
        """Refuse what a model with these many blocks and heads per block (0 if unknown) lacks."""

    def __add__(self, other: "Intervention") -> "Intervention":
        return as_intervention([self, other])


@dataclass(frozen=True)
class Combined(Intervention):
    """Several interventions in one pass. Those at the same layer act in this order."""

    members: Sequence[Intervention]

    @property
    def key(self) -> dict[str, Any]:
        return {"all of": [member.key for member in self.members]}

    @property
    def parts(self) -> Sequence[Intervention]:
        return self.members

    def check(self, blocks: int, heads: int) -> None:
        for member in self.members:
            member.check(blocks, heads)


@dataclass(frozen=True)
class AblateHeads(Intervention):
    """Set the outputs of these heads to zero, or to their means over the walk."""

    heads: Sequence[Head]
    to_mean: bool = False

    @property
    def key(self) -> dict[str, Any]:
        key: dict[str, Any] = {"heads": self.heads}
        if self.to_mean:
            key["to_mean"] = True
        return key

    def check(self, blocks: int, heads: int) -> None:
        for block, head in self.heads:
            if block >= blocks or (heads and head >= heads):
                raise InputError(
                    f"ablate_heads: there is no head ({block}, {head}), as the model has {blocks} "
                    f"blocks of {heads or 'some'} heads; count both from 0"
                )


@dataclass(frozen=True)
class EditStates(Intervention):
    """Pass one layer's states through a user's function: see `edit_states`.

    A trial's file holds only the `fingerprint`. The job that runs the model gets the function by
    making the trial again.
    """

    layer: int
    fingerprint: str = ""
    function: Callable[[Any, Any], Any] | None = field(default=None, compare=False)

    @property
    def key(self) -> dict[str, Any]:
        return {"layer": self.layer, "function": self.fingerprint}

    def check(self, blocks: int, heads: int) -> None:
        if self.layer > blocks:
            raise InputError(f"edit_states: give a layer from 0 to {blocks}, not {self.layer}")


@dataclass(frozen=True)
class AblateTopHeads(Intervention):
    """Ablate the `count` heads that score highest on random text, which takes the model to tell.

    With `matched_seed`, ablate as many random heads of the same blocks instead, as a control.
    """

    score: Literal["induction", "previous_token"]
    count: int
    seed: int  # of the random text
    to_mean: bool = False
    matched_seed: int | None = None

    @property
    def key(self) -> dict[str, Any]:
        key: dict[str, Any] = {"top": self.score, "count": self.count, "seed": self.seed}
        if self.matched_seed is not None:
            key["matched"] = self.matched_seed
        if self.to_mean:
            key["to_mean"] = True
        return key


@dataclass(frozen=True)
class SubstituteAttention(Intervention):
    """From `first_block` on, replace each head's attention by that of arXiv 2507.13540.

    That attention spreads a fixed share evenly over each type of token: the same word, its
    neighbours in the graph, and the attention sink. Without `neighbours`, the neighbours are
    treated like any other word.
    """

    first_block: int
    shares: list[list[list[float]]]  # (block from the first, head, type)
    neighbours: bool

    @property
    def key(self) -> dict[str, Any]:
        return {"first": self.first_block, "shares": self.shares, "neighbours": self.neighbours}


@dataclass(frozen=True)
class RemoveModes(Intervention):
    """At one layer, project out the directions that carry some of the graph's eigenvectors."""

    modes: Literal["low", "high", "random"]
    layer: int
    seed: int  # of the walk on which the directions are found

    @property
    def key(self) -> dict[str, Any]:
        return {"modes": self.modes, "layer": self.layer, "seed": self.seed}


def ablate_heads(heads: Iterable[Head], to_mean: bool = False) -> Intervention:
    """An intervention that switches attention heads off.

    Args:
        heads: (block, head) pairs, both counted from 0.
        to_mean: Whether each head gives its mean output over the walk, in place of zero.

    Example:
        >>> arms = {"without 1.0": ablate_heads([(1, 0)])}
        >>> results = study("openai-community/gpt2", "ring-6", length=100, arms=arms)
        >>> results.scores().query("minus == 'clean'")["condition"].unique().tolist()
        ['without 1.0']
    """
    try:
        pairs = [(block, head) for block, head in heads]
    except (TypeError, ValueError):
        pairs = []
    if not pairs or not all(_is_index(index) for pair in pairs for index in pair):
        raise InputError("ablate_heads: give a list of (block, head) pairs, such as [(5, 1)]")
    return AblateHeads(sorted({(int(block), int(head)) for block, head in pairs}), bool(to_mean))


def edit_states(layer: int, function: Callable[[Any, Any], Any]) -> Intervention:
    """An intervention that replaces the residual stream at one layer.

    Args:
        layer: 0 is the embedding, and l the state after l blocks, which is the input of the block
            that `ablate_heads` calls l. The record has the new states.
        function: Is called as `function(states, walk)` once for each walk. `states` is a float32
            tensor (position, width) of the words' tokens, and `walk` an array of their nodes. It
            returns the new states, in the same shape.

    Example:
        >>> def halve(states, walk):
        ...     return states / 2
        >>> arms = {"halved": edit_states(1, halve)}
        >>> results = study("openai-community/gpt2", "ring-6", length=100, arms=arms)
        >>> intact, halved = (results.record(condition=name) for name in ("clean", "halved"))
        >>> round(float(halved.token_scatter[1, -1] / intact.token_scatter[1, -1]), 2)
        0.5
    """
    if not _is_index(layer) or not callable(function):
        raise InputError("edit_states: give a layer from 0 on, and a `function(states, walk)`")
    return EditStates(int(layer), function=function)


def as_intervention(given: Intervention | Sequence[Intervention]) -> Intervention:
    """One intervention, from one or from a list of several."""
    members: Sequence[Any] = given if isinstance(given, list | tuple) else [given]
    if not members or not all(isinstance(member, Intervention) for member in members):
        raise InputError(
            f"{given!r:.60} is no intervention: make one with `ablate_heads` or `edit_states`"
        )
    parts = [part for member in members for part in member.parts]
    return parts[0] if len(parts) == 1 else Combined(parts)


def with_fingerprints(
    intervention: Intervention, fingerprint_of: Callable[[Any], str]
) -> Intervention:
    """The same intervention, in which each function has its fingerprint."""
    parts = list(intervention.parts)
    for index, part in enumerate(parts):
        if isinstance(part, EditStates):
            parts[index] = replace(part, fingerprint=fingerprint_of(part.function))
    return as_intervention(parts)


def to_json(intervention: Intervention | None) -> dict[str, Any] | None:
    """The form in which a trial's file holds its intervention."""
    if intervention is None:
        return None
    parts = [
        replace(part, function=None) if isinstance(part, EditStates) else part
        for part in intervention.parts
    ]
    return {"parts": [{"kind": type(part).__name__, "fields": asdict(part)} for part in parts]}


def from_json(stored: dict[str, Any] | None) -> Intervention | None:
    if stored is None:
        return None
    kinds = {kind.__name__: kind for kind in Intervention.__subclasses__()}
    return as_intervention([kinds[part["kind"]](**part["fields"]) for part in stored["parts"]])


def _is_index(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 0

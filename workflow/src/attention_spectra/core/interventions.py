"""Interventions: ways of changing a language model for one forward pass.

These classes only say what is to be done, and `llm/trials.py` does it. Each one's `key` is part of
the key of the record that it yields. Stored records are found by it, so its form must not change.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal, get_args

Head = tuple[int, int]  # (block, head)


@dataclass(frozen=True)
class AblateHeads:
    """Set the outputs of these heads to zero, or to their means over the walk."""

    heads: Sequence[Head]
    to_mean: bool = False

    @property
    def key(self) -> dict[str, Any]:
        key: dict[str, Any] = {"heads": self.heads}
        if self.to_mean:
            key["to_mean"] = True
        return key


@dataclass(frozen=True)
class AblateTopHeads:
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
class SubstituteAttention:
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
class RemoveModes:
    """At one layer, project out the directions that carry some of the graph's eigenvectors."""

    modes: Literal["low", "high", "random"]
    layer: int
    seed: int  # of the walk on which the directions are found

    @property
    def key(self) -> dict[str, Any]:
        return {"modes": self.modes, "layer": self.layer, "seed": self.seed}


Intervention = AblateHeads | AblateTopHeads | SubstituteAttention | RemoveModes


def to_json(intervention: Intervention | None) -> dict[str, Any] | None:
    """The form in which a trial's file holds its intervention."""
    if intervention is None:
        return None
    return {"kind": type(intervention).__name__, "fields": asdict(intervention)}


def from_json(stored: dict[str, Any] | None) -> Intervention | None:
    if stored is None:
        return None
    kinds = {kind.__name__: kind for kind in get_args(Intervention)}
    intervention: Intervention = kinds[stored["kind"]](**stored["fields"])
    return intervention

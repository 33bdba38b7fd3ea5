"""A walk from the user's `walk.file`, which takes the place of a randomly drawn one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attention_spectra.core.arrays import Ints


@dataclass(frozen=True, eq=False)
class OwnWalk:
    """One of the user's walks, with the placement of words on nodes that it was written in."""

    nodes: Ints  # the node at each position
    order: Ints  # for each node, the index of the word that stands on it

    @property
    def listed(self) -> int:
        """The number of words if the walk opens by listing each of them once, and otherwise 0."""
        words = len(self.order)
        opens_with_list = len(set(self.nodes[:words])) == words
        return words if opens_with_list else 0

    def corrupted(self, noise: float, seed: int) -> Ints:
        """The walk with some nodes after its opening list replaced by uniformly drawn ones.

        A wrong node spoils two steps. So a share `noise` / 2 is replaced, which spoils as many
        steps as `noise` does in a drawn walk.
        """
        rng = np.random.default_rng(seed)
        replaced = rng.random(len(self.nodes)) < noise / 2
        replaced[: self.listed] = False
        return np.where(replaced, rng.integers(len(self.order), size=len(replaced)), self.nodes)


def describe_walks(walks: Sequence[OwnWalk]) -> str:
    """A summary such as "3 walks of 500 words". All walks have the same length."""
    noun = "walk" if len(walks) == 1 else "walks"
    return f"{len(walks)} {noun} of {len(walks[0].nodes)} words"

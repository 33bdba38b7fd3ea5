"""What decides one training run. Planning reads this, so it imports no numerical library."""

from dataclasses import dataclass

TEST_GRAPH = "grid-4x4"
LENGTH = 256  # of the longest walks in training, and of those on which the models are tested
# When checkpoints are saved, in fifteenths of the run. Most learning is done in the first half.
CHECKPOINT_FIFTEENTHS = (0, 1, 2, 3, 4, 6, 9, 15)


@dataclass(frozen=True)
class Recipe:
    """A field that is not explained here is the config's key of that name under `training`."""

    loops: float  # each word's chance of an edge to itself
    seed: int  # of the first weights and of the data
    family: str
    steps: int
    blocks: int
    width: int
    heads: int


def checkpoint_steps(steps: int) -> list[int]:
    return sorted({steps * part // 15 for part in CHECKPOINT_FIFTEENTHS})

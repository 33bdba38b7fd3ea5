"""The size of a trial, from which the time and memory of its forward pass follow."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

SIZES_FILE = "sizes.json"
MAX_LOG_PROBABILITIES = 25_000_000  # that one record keeps, which take 50 MB
# A CPU may run two forward passes side by side, each in a *lane* (see llm/engine/lanes.py).
LANE_TOKENS, LANE_WORDS = 1024, 64  # up to these sizes, the second pass takes little memory
# A wide model may read longer walks. At this limit, a pass takes the memory of about five blocks.
LANE_TOKENS_PER_DIMENSION = 2


@dataclass(frozen=True)
class TrialSize:
    placement: int
    clean: bool  # whether its condition is the clean walk, which interventions read again
    walks: int
    length: int  # words in a walk
    word_tokens: int  # tokens for a word and its separator, guessed without a tokenizer
    words: int  # nodes of the graph
    windows: int
    samples: int  # positions whose states are kept one by one
    every_layer: bool  # whether those are kept at every layer
    full_width: bool

    @property
    def tokens(self) -> int:
        """The tokens in one walk."""
        return self.length * self.word_tokens


def fit_two_lanes(sizes: Iterable[TrialSize], width: int) -> bool:
    """Whether these trials are small enough for a model of this width to run two at a time."""
    most_tokens = max(LANE_TOKENS, LANE_TOKENS_PER_DIMENSION * width)
    return all(size.tokens <= most_tokens and size.words <= LANE_WORDS for size in sizes)


def save_sizes(folder: Path, sizes: Iterable[TrialSize]) -> None:
    (folder / SIZES_FILE).write_text(json.dumps([asdict(size) for size in sizes]))


def load_sizes(folder: Path) -> list[TrialSize]:
    return [TrialSize(**size) for size in json.loads((folder / SIZES_FILE).read_bytes())]

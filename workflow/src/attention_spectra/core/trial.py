"""What a producer is asked to read."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from attention_spectra.core.arrays import Bools, Ints
from attention_spectra.core.digests import digest
from attention_spectra.core.prompt import Prompt

TOKEN_BYTES = 4


@dataclass(frozen=True, eq=False)
class Trial:
    """Walks under one condition and one placement of words on nodes. It yields one record."""

    condition: str
    placement: int
    words: tuple[str, ...]  # the word at each node
    walks: Ints  # (walk, position)
    windows: Ints
    sample_positions: Ints
    sample_every_layer: bool = False
    # How the model is changed, as `pipeline.execute.interventions` describes it
    silenced: dict[str, Any] | None = None
    full_width: bool = False  # whether its record's means stay in the model's coordinates
    weights: str | None = None  # the graph's fingerprint, if the walks were not drawn from it
    prompt: dict[str, Any] | None = None  # its `changes`

    @property
    def file_name(self) -> str:
        """Its record is stored under the same name."""
        return f"{self.condition}.{self.placement}.npz"

    @property
    def sizes(self) -> dict[str, int]:
        """What reading it costs follows from these."""
        (walks, length), samples = self.walks.shape, len(self.sample_positions)
        return {
            "placement": self.placement,
            "clean": self.condition == "clean",
            "walks": walks,
            "length": length,
            "word_tokens": self._word_tokens,
            "words": len(self.words),
            "windows": len(self.windows),
            "samples": samples,
            "every_layer": self.sample_every_layer,
            "full_width": self.full_width,
        }

    @property
    def _word_tokens(self) -> int:
        """A guess at a word's tokens with its separator's, made without a tokenizer."""
        prompt = Prompt(**self.prompt or {})
        letters = len("".join(self.words).encode()) / len(self.words) if prompt.names else 1
        separator = len(prompt.separator.strip(" ").encode())
        return math.ceil(letters / TOKEN_BYTES) + math.ceil(separator / TOKEN_BYTES)

    def key(self, steps: Bools, model: Mapping[str, Any]) -> str:
        """Names all that the record depends on. Of the graph, that is who may follow whom."""
        arrays = (steps > 0, self.walks, self.windows, self.sample_positions)
        return digest(
            [
                [model["commit"], model["tokenizer_commit"]],
                [[a.shape, sha256(a.astype("<i4").tobytes()).hexdigest()] for a in arrays],
                [self.words, self.sample_every_layer, self.silenced],
                *["full width"] * self.full_width,
                *filter(None, [self.weights, model.get("base_commit")]),
                *[self.prompt] * bool(self.prompt),
            ]
        )

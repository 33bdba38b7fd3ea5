"""A trial: some walks that a model is to read, and what is to be kept of its states."""

import math
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from attention_spectra.core.arrays import Bools, Codec, Ints
from attention_spectra.core.digests import digest
from attention_spectra.core.interventions import (
    UNSTORED,
    EditStates,
    Intervention,
    from_json,
    to_json,
)
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.prompt import Prompt
from attention_spectra.core.trial_size import TrialSize

BYTES_PER_TOKEN = 4  # typical of English text
_INTERVENTION = Codec("silenced", to_json, from_json)  # under its name in format version 1


@dataclass(frozen=True, eq=False)
class Trial:
    """Walks under one condition and one placement of words on nodes. It yields one record."""

    condition: str  # such as "clean" or "noisy"
    placement: int
    words: tuple[str, ...]  # the word at each node
    walks: Ints  # (walk, position): node indices
    windows: Ints  # (window, 2): the start and stop of the positions over which states are averaged
    sample_positions: Ints  # where the first walk's states are kept one by one
    sample_every_layer: bool = False
    intervention: Intervention | None = field(default=None, metadata={Codec: _INTERVENTION})
    full_width: bool = False  # whether its record's means stay in the model's coordinates
    weights: str | None = None  # the graph's fingerprint, if the walks were not drawn from it
    prompt: dict[str, Any] | None = None  # the settings that differ from the plain prompt

    @property
    def file_name(self) -> str:
        """The name under which the trial is saved, and in another folder its record."""
        return f"{self.condition}.{self.placement}.npz"

    @property
    def edits(self) -> list[EditStates]:
        """The parts of its intervention that call a user's function."""
        return self.intervention.edits if self.intervention else []

    @property
    def size(self) -> TrialSize:
        walks, length = self.walks.shape
        return TrialSize(
            placement=self.placement,
            clean=self.condition == "clean",
            walks=walks,
            length=length,
            word_tokens=self._guess_word_tokens(),
            words=len(self.words),
            windows=len(self.windows),
            samples=len(self.sample_positions),
            every_layer=self.sample_every_layer,
            full_width=self.full_width,
        )

    def _guess_word_tokens(self) -> int:
        prompt = Prompt(**self.prompt or {})
        separator_tokens = math.ceil(len(prompt.separator.strip(" ").encode()) / BYTES_PER_TOKEN)
        if not prompt.names:
            return 1 + separator_tokens
        mean_bytes = len("".join(self.words).encode()) / len(self.words)
        return math.ceil(mean_bytes / BYTES_PER_TOKEN) + separator_tokens

    def key(self, steps: Bools, model: ModelSource) -> str:
        """A hash of all that this trial's record depends on, under which the store keeps it.

        Of the graph, that is `steps`: which node may follow which. A part that has its usual value
        is left out, so that records stored before the part existed are still found.
        """
        arrays = (steps > 0, self.walks, self.windows, self.sample_positions)
        intervention = self.intervention.key if self.intervention else None
        parts: list[object] = [
            [model.commit, model.tokenizer_commit],
            [[array.shape, sha256(array.astype("<i4").tobytes()).hexdigest()] for array in arrays],
            [self.words, self.sample_every_layer, intervention],
        ]
        if self.full_width:
            parts.append("full width")
        if self.weights:
            parts.append(self.weights)
        if model.base_commit:
            parts.append(model.base_commit)
        if self.prompt:
            parts.append(self.prompt)
        if model.opening_length and model.opening_length > 1:
            parts.append({"opening tokens": model.opening_length})
        if any(edit.fingerprint.startswith(UNSTORED) for edit in self.edits):
            return f"{UNSTORED}-{digest(parts)}"
        return digest(parts)

"""The description of a language model, which can be read without transformers or the model."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

MODEL_FILE = "model.json"


@dataclass(frozen=True)
class ModelSource:
    """Where a model and its tokenizer come from, and the model's size.

    Each name is a folder, whose commit is None, or a hub id that is pinned to a commit. The cache
    stores these fields as JSON, so they keep their names, and a new one needs a default.
    """

    name: str
    commit: str | None
    tokenizer: str
    tokenizer_commit: str | None
    context: int  # the most one-token words that fit after the opening tokens
    blocks: int
    heads: int  # per block; 0 if the model has no attention that the probe can measure
    hidden_size: int
    parameters: int
    tokenizer_files: str = ""  # of a hub tokenizer, separated by spaces: to notice a purged cache
    base: str = ""  # for an adapter without full weights beside it: the model that it changes
    base_commit: str | None = None
    adapted: bool = False  # whether there is a PEFT adapter to apply
    bits: int = 0  # per quantised weight; 0 if the weights are not quantised
    whole_maps: int = 0  # token × token matrices per block, if the model must run its own attention
    opening_length: int | None = None  # tokens that open a text, such as BOS; None if not yet known
    streamed_parameters: int = 0  # on the device at once if the blocks are streamed; 0 if unknown

    def save(self, folder: Path) -> None:
        (folder / MODEL_FILE).write_text(json.dumps(asdict(self), indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "ModelSource":
        return cls(**json.loads((folder / MODEL_FILE).read_bytes()))

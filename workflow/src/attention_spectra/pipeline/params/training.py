"""The parameters of the jobs that train a small transformer, and that read its checkpoints."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attention_spectra.llm.models.files import loaded_files
from attention_spectra.pipeline.params.fields import UNKEYED, Params
from attention_spectra.training.recipe import Recipe


@dataclass(frozen=True)
class TrainParams(Params):
    recipe: Recipe
    device: str


@dataclass(frozen=True)
class CheckpointsParams(Params):
    models: dict[str, int]  # the step of each of a user's checkpoints; empty after a `train` job
    loops: float
    family: str
    placements: int
    seed: int
    dtype: str
    device: str = field(metadata=UNKEYED)
    memory: Any = field(metadata=UNKEYED)  # the config's `probe.memory`

    def user_files(self) -> list[str]:
        folders = [Path(model).expanduser() for model in self.models]
        return [str(file) for folder in folders if folder.is_dir() for file in loaded_files(folder)]

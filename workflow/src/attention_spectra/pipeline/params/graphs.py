"""The parameters of the jobs that lead from a graph to walks, and of those that need no model.

A field that is not explained here has the value of the config key of the same name.
"""

from dataclasses import dataclass
from typing import Any

from attention_spectra.pipeline.params.fields import FileParams, Params


@dataclass(frozen=True)
class FamilyGraphParams(Params):
    family: str  # such as "grid-4x4"
    kind: str


@dataclass(frozen=True)
class FileGraphParams(FileParams):
    suffix: str  # it decides how the file is read, so it is part of the key
    weight: str
    directed: bool | str
    kind: str
    component: str


@dataclass(frozen=True)
class LoadedGraphParams(Params):
    key: str  # under which `Workspace.in_memory` has the graph


@dataclass(frozen=True)
class SpectrumParams(Params):
    weighting: str


@dataclass(frozen=True)
class WalkFileParams(FileParams):
    words: list[str]  # empty if there are none, or if a `word_list` job has them
    length: int | str


@dataclass(frozen=True)
class PlainVocabularyParams(Params):
    words: list[str]  # empty if there are none, or if a `word_list` job has them
    length: int | str


@dataclass(frozen=True)
class WalksParams(Params):
    placements: int
    settings: dict[str, Any]  # for `study_trials`, or for a finding's design


@dataclass(frozen=True)
class ControlsParams(Params):
    seed: int


@dataclass(frozen=True)
class SyntheticParams(Params):
    settings: dict[str, Any]  # the config's `synthetic`, and its `seed`


@dataclass(frozen=True)
class ImportedStatesParams(FileParams):
    words: list[str]  # empty if there are none, or if a `word_list` job has them
    layer: int | None
    windows: int
    window_width: int | str


@dataclass(frozen=True)
class DownloadParams(Params):
    folder: str  # on GitHub, as owner/repository/commit/path
    files: dict[str, str]  # the SHA-256 of each, by its name

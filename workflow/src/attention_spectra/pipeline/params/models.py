"""The parameters of the jobs that concern a language model.

A field that is not explained here has the value of the config key of the same name. `versions` are
those of the measurement that the store accepts: see `plan/measurement_version.py`.
"""

from dataclasses import dataclass, field

from attention_spectra.core.prompt import Prompt
from attention_spectra.pipeline.params.fields import UNKEYED, Params


@dataclass(frozen=True)
class ModelParams(Params):
    model: str  # a hub id or a folder, or the name of a model that is in memory
    tokenizer: str | None  # None for the model's own
    identity: str  # the name of the model's store: a hash of its hub id or its files
    alias: str  # the hash of its loaded files, which differs if an earlier release named the store
    in_memory: bool  # if so, `Workspace.in_memory` has it under its identity
    files: dict[str, str] = field(metadata=UNKEYED)  # the hash of each loaded file
    is_absent: bool = field(metadata=UNKEYED)  # whether only the cache remembers its folder


@dataclass(frozen=True)
class SharedWordsParams(Params):
    words: list[str]  # empty if there are none, or if a `word_list` job has them
    prompt: Prompt
    versions: list[str]


@dataclass(frozen=True)
class VocabularyParams(SharedWordsParams):
    length: int | str
    spare_lists: int  # how many times as many other words to look for, as the graph has nodes
    length_key: str = field(metadata=UNKEYED)  # the config key that gave the length, for messages
    labels: dict[str, str] = field(metadata=UNKEYED)  # names in messages, by identity


@dataclass(frozen=True)
class RecordsParams(Params):
    versions: list[str]
    dtype: str


@dataclass(frozen=True)
class ProbeBatch:
    """Some walks for a `probe` job to read. `graph` and `walks` name jobs among its inputs."""

    graph: str
    walks: str
    placements: tuple[int, ...]


@dataclass(frozen=True)
class ProbeParams(RecordsParams):
    batches: list[ProbeBatch]
    device: str = field(metadata=UNKEYED)
    memory: float | None = field(metadata=UNKEYED)  # gigabytes for the weights; None for auto
    batch_size: int | None = field(metadata=UNKEYED)

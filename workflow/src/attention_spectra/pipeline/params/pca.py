"""The parameters of the attention-PCA study's jobs.

A field that is not explained here has the value of the config key of the same name. The schema
has checked the groups under `pca`, which go to the functions in `pca/` as they are.
"""

from dataclasses import dataclass
from typing import Any

from attention_spectra.pipeline.params.fields import FileParams, Params

ConfigGroup = dict[str, Any]


@dataclass(frozen=True)
class GaussianParams(Params):
    """What decides the covariances that every job on Gaussian tokens draws."""

    seed: int
    runs: int
    dimension: int


@dataclass(frozen=True)
class LandscapesParams(GaussianParams):
    lam: float  # `pca.infinite.lam`
    length: int  # `pca.softmax.length`
    linear: ConfigGroup
    wishart: ConfigGroup


@dataclass(frozen=True)
class TrainingParams(GaussianParams):
    device: str
    infinite: ConfigGroup
    softmax: ConfigGroup
    linear: ConfigGroup


@dataclass(frozen=True)
class WishartParams(GaussianParams):
    device: str
    wishart: ConfigGroup


@dataclass(frozen=True)
class SweepsParams(GaussianParams):
    device: str
    sweeps: ConfigGroup
    wishart: ConfigGroup


@dataclass(frozen=True)
class LimitsParams(GaussianParams):
    device: str
    limits: ConfigGroup


@dataclass(frozen=True)
class TableParams(FileParams):
    """How a user's table of samples is read."""

    options: dict[str, Any]  # the arguments of `read_samples`


@dataclass(frozen=True)
class TableHeadsParams(TableParams):
    device: str
    seed: int
    tables: ConfigGroup


@dataclass(frozen=True)
class ComponentsParams(TableParams):
    count: int


# The jobs that compute on the configured device.
OnDevice = TrainingParams | WishartParams | SweepsParams | LimitsParams | TableHeadsParams

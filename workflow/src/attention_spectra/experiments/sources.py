"""What an experiment reads: one model's records on one graph, and the trials behind them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, load
from attention_spectra.core.folders import load_all
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.metrics.alignment import permutation_null, subspace_alignment
from attention_spectra.metrics.subject import Subject
from attention_spectra.synthetic.controls import control_record

Settings = Mapping[str, Any]
Findings = tuple[pd.DataFrame, pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Source:
    model: str
    parameters: int
    graph_name: str
    graph: Graph
    walk_folders: list[Path]
    record_folders: list[Path]
    seed: int

    def trials(self, condition: str = "clean") -> list[Trial]:
        return load_all(self.walk_folders, Trial, condition)

    def records(self, condition: str = "clean") -> list[Record]:
        return load_all(self.record_folders, Record, condition)

    def seed_of(self, purpose: str, trial: Trial) -> int:
        return derive_seed(self.seed, purpose, self.graph.fingerprint, trial.placement)

    def controls(self, condition: str = "clean") -> list[Record]:
        """The previous-token control and the bigram counter, on the same walks."""
        trials = self.trials(condition)
        return [control_record(self.graph, t, self.seed_of("control", t)) for t in trials]

    @cached_property
    def subject(self) -> Subject:
        return Subject(self.graph, spectrum(self.graph), self.records(), self.records("shuffled"))

    @cached_property
    def target(self) -> Floats:
        return self.subject.modes.coordinates

    def alignments(self, means: Sequence[Floats]) -> Floats:
        return np.array([subspace_alignment(z, self.target) for z in means])

    def null(self, means: Sequence[Floats]) -> tuple[float, float]:
        """The mean and 99th percentile of the alignment with permuted words."""
        mean, top = pd.DataFrame([permutation_null(z, self.target) for z in means]).mean()
        return mean, top


def load_source(entry: Mapping[str, Any], folders: Mapping[str, Path], seed: int) -> Source:
    return Source(
        entry["model"],
        json.loads((folders[entry["model_job"]] / "model.json").read_bytes())["parameters"],
        entry["graph"],
        load(folders[entry["graph_job"]] / "graph.npz", Graph),
        [folders[name] for name in entry["walks"]],
        [folders[name] for name in entry["records"]],
        seed,
    )

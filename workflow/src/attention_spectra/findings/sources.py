"""What a finding is given, and what it returns."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats, load, load_all, stored_files
from attention_spectra.core.imported import SCORING
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.alignment import null_of_mean, subspace_alignment
from attention_spectra.metrics.measures import measures_table
from attention_spectra.metrics.subject import Subject
from attention_spectra.pca.results import Results
from attention_spectra.synthetic.controls import control_record

Settings = Mapping[str, Any]
# The figure's table, and the claims' evidence: one table for all, one for each by id, or none.
Findings = tuple[pd.DataFrame, pd.DataFrame | Mapping[str, pd.DataFrame] | None]


@dataclass(frozen=True, eq=False)
class Source:
    """One subject's records on one graph, and the walks behind them."""

    model: str
    parameters: int  # 0, unless it is a language model
    graph_name: str
    graph: Graph
    walk_folders: list[Path]
    record_folders: list[Path]
    seed: int
    control_folders: Sequence[Path] = ()
    modes: Spectrum | None = None  # if not those of the stationary weighting
    label_nodes: bool = False

    def trials(self, condition: str = "clean") -> list[Trial]:
        return load_all(self.walk_folders, Trial, condition)

    def records(self, condition: str = "clean") -> list[Record]:
        """One for each placement."""
        return load_all(self.record_folders, Record, condition)

    def long_runs(self) -> dict[int, list[Record]]:
        """The synthetic model's deep runs, by their length, which rises."""
        runs = sorted(self.records("long-*"), key=lambda record: record.walks.size)
        return {size: list(own) for size, own in groupby(runs, lambda record: record.walks.size)}

    def levels(self, name: str) -> list[int]:
        """The numbers n of the conditions `<name>-<n>`, which rise."""
        files = stored_files(self.record_folders, f"{name}-*")
        return sorted({int(file.name.partition(".")[0].rpartition("-")[2]) for file in files})

    def seed_of(self, purpose: str, trial: Trial) -> int:
        return derive_seed(self.seed, purpose, self.graph.fingerprint, trial.placement)

    def controls(self, condition: str = "clean") -> list[Record]:
        """The previous-token control and the bigram counter, on the same walks."""
        if stored := load_all(self.control_folders, Record, condition):
            return stored
        trials = self.trials(condition)
        return [control_record(self.graph, t, self.seed_of("control", t)) for t in trials]

    @cached_property
    def subject(self) -> Subject:
        modes = self.modes or spectrum(self.graph)
        control = load_all(self.control_folders, Record, "clean") or self.records("control")
        clean, shuffled = self.records(), self.records("shuffled")
        subject = Subject(self.graph, modes, clean, shuffled, control, self.label_nodes)
        if self.parameters and clean[1:] and len({record.words for record in clean}) == 1:
            subject = replace(subject, shared_placement=True)  # the user's own walks
        for file in (file for folder in self.record_folders for file in folder.glob(SCORING)):
            scoring = json.loads(file.read_bytes())
            subject = replace(subject, held_out=self.records("held-out"), **scoring)
        return subject

    @cached_property
    def left_out(self) -> Subject | None:
        """A lone imported walk's last window, less each block, gives its intervals."""
        parts, layer = self.records("left-out"), self.subject.layers[0]
        return replace(self.subject, clean=parts, fixed_layer=layer) if parts else None

    @cached_property
    def target(self) -> Floats:
        return self.subject.modes.coordinates

    def alignments(self, means: Sequence[Floats]) -> Floats:
        return np.array([subspace_alignment(z, self.target) for z in means])

    def null(self, means: Sequence[Floats]) -> tuple[float, float]:
        """The mean and 99th percentile of these replicates' mean alignment, by chance."""
        if not (self.subject.shared_placement and means):
            return null_of_mean(means, self.target)
        # The replicates are lucky together, and so is the choice of their layer.
        null = np.mean([null_of_mean([z], self.target) for z in means], axis=0)
        if self.subject.searched:
            null = np.maximum(null, self.subject.single_nulls.mean(axis=0))
        return float(null[0]), float(null[1])

    def chance(self, means: Sequence[Floats]) -> dict[str, float]:
        """The same, as the columns of evidence that `beyond_chance` reads."""
        return dict(zip(("null_mean", "null_99"), self.null(means), strict=True))

    def measures(self) -> pd.DataFrame:
        """Its rows of `measures.tsv`."""
        subject = self.subject
        records = {"clean": subject.clean, "noisy": self.records("noisy")}
        records |= {"shuffled": subject.shuffled, "control": subject.control}
        return measures_table(self.model, self.graph_name, self.graph, self.target, records)


def highest_null(sources: Sequence[Source], field: str) -> float:
    """The highest of the sources' 99th percentiles of mean alignment by chance, for `word_means`
    or `own_means` in the last window."""
    percentiles = []
    for source in sources:
        _, percentile = source.null(source.subject.scored_means(source.subject.clean, field=field))
        percentiles.append(percentile)
    return float(pd.Series(percentiles).max())


def remark_on_words(sources: Sequence[Source]) -> str:
    """What a figure's heading adds if it names nodes that a language model never read."""
    models = [source for source in sources if source.parameters and source.label_nodes]
    read = [set(source.trials("alone")[0].words) for source in models]
    other = [words for words, s in zip(read, models, strict=True) if words != set(s.graph.words)]
    if not other:
        return ""
    some = f"{len(other)} of the " if len(other) < len(models) else "The "
    who = some + ("model" if len(models) == 1 else "models")
    what = "nouns" if set().union(*other) <= set(NOUNS) else "other words"
    return f". {who} read {what} in place of the node names."


def load_source(about: Settings, entries: Sequence[Path], seed: int) -> Source | Results:
    """From entries of the cache, each in the folder of the rule that made it."""

    def made_by(*rules: str) -> list[Path]:
        return [entry for entry in entries if entry.parent.name in rules]

    if not (graphs := made_by("family_graph", "file_graph")):
        return Results(entries)
    models = [json.loads((entry / "model.json").read_bytes()) for entry in made_by("model")]
    return Source(
        about["model"],
        sum(model["parameters"] for model in models),
        about["graph"],
        load(graphs[0] / "graph.npz", Graph),
        made_by("walks", "experiment_walks"),
        made_by("records", "synthetic", "imported_states"),
        seed,
        made_by("controls"),
        next((load(entry / "spectrum.npz", Spectrum) for entry in made_by("spectrum")), None),
        about["label_nodes"],
    )

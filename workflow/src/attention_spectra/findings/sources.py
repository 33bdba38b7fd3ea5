"""The `Source` objects that a finding's `measure` is given, and the type of what it returns.

A source opens one subject's stored walks and records on one graph. A subject is a language model,
the synthetic model, or a file of imported states.
"""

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
from attention_spectra.core.errors import LacksMeasure
from attention_spectra.core.imported import SCORING
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.nouns import NOUNS
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.alignment import null_of_mean, subspace_alignment
from attention_spectra.metrics.measures import measures_table
from attention_spectra.metrics.own_words import own_word_states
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
    modes: Spectrum | None = None  # None stands for the modes of the stationary weighting
    label_nodes: bool = False  # whether figures show node names instead of the words read
    layer: int | None = None  # to be scored, if the user has fixed one
    arms: Sequence[str] = ()  # conditions in which the clean walks were read under interventions

    def trials(self, condition: str = "clean") -> list[Trial]:
        """The words, walks and windows of one condition, for each placement of words on nodes."""
        return load_all(self.walk_folders, Trial, condition)

    def records(self, condition: str = "clean") -> list[Record]:
        """The subject's record of one condition, for each placement of words on nodes."""
        return load_all(self.record_folders, Record, condition)

    @cached_property
    def conditions(self) -> list[str]:
        """The conditions of which there are records."""
        files = stored_files(self.record_folders)
        return sorted({file.stem.rpartition(".")[0] for file in files})

    def require(self, *conditions: str) -> None:
        """Raise `LacksMeasure` if the config has left out any of these standard conditions."""
        if not set(conditions) <= set(self.conditions):
            raise LacksMeasure("it needs walks that `walk.conditions` leaves out")

    def long_runs(self) -> dict[int, list[Record]]:
        """The synthetic model's deep runs, by the length of their walks in ascending order."""
        runs = sorted(self.records("long-*"), key=lambda record: record.walks.size)
        by_length = groupby(runs, key=lambda record: record.walks.size)
        return {length: list(records) for length, records in by_length}

    def levels(self, name: str) -> list[int]:
        """The numbers n of the stored conditions `<name>-<n>`, in ascending order."""
        conditions = [each for each in self.conditions if each.startswith(f"{name}-")]
        return sorted({int(condition.rpartition("-")[2]) for condition in conditions})

    def states(self, record: Record, window: int, layer: int, own_word: bool = False) -> Floats:
        """One window's (word, dimension) means, or own-word states. NaN where it cannot tell."""
        if own_word:
            return own_word_states(record, window, self.target)[layer]
        return record.word_means[layer, window]

    def seed_of(self, purpose: str, trial: Trial) -> int:
        """A seed that depends only on the run's seed, `purpose`, the graph and the placement."""
        return derive_seed(self.seed, purpose, self.graph.fingerprint, trial.placement)

    def controls(self, condition: str = "clean") -> list[Record]:
        """Records of the previous-token control's states and the bigram counter's predictions."""
        if stored := load_all(self.control_folders, Record, condition):
            return stored
        return [
            control_record(self.graph, trial, self.seed_of("control", trial))
            for trial in self.trials(condition)
        ]

    @cached_property
    def subject(self) -> Subject:
        """The clean, shuffled and control records together, with their scored layers."""
        modes = self.modes or spectrum(self.graph)
        control = load_all(self.control_folders, Record, "clean") or self.records("control")
        clean, shuffled = self.records(), self.records("shuffled")
        subject = Subject(self.graph, modes, clean, shuffled, control, self.label_nodes, self.layer)
        # A language model's records share one placement only if it read the user's own walks.
        if self.parameters and len(clean) > 1 and len({record.words for record in clean}) == 1:
            subject = replace(subject, shared_placement=True)
        for folder in self.record_folders:
            if (folder / SCORING).is_file():  # imported states say how they are to be scored
                scoring = json.loads((folder / SCORING).read_bytes())
                subject = replace(subject, held_out=self.records("held-out"), **scoring)
        return subject

    @cached_property
    def left_out(self) -> Subject | None:
        """For a single imported walk, the jackknife's records. Otherwise None.

        Each is of the last window with one block of positions left out.
        """
        records = self.records("left-out")
        if not records:
            return None
        return replace(self.subject, clean=records, fixed_layer=self.subject.layers[0])

    @cached_property
    def target(self) -> Floats:
        """The (word, coordinate) layout that the theory predicts."""
        return self.subject.modes.coordinates

    def alignments(self, means: Sequence[Floats]) -> Floats:
        """The alignment of each (word, dimension) array in `means`."""
        return np.array([subspace_alignment(replicate, self.target) for replicate in means])

    def null(self, means: Sequence[Floats]) -> tuple[float, float]:
        """The mean and 99th percentile of these replicates' mean alignment, by chance."""
        if not (self.subject.shared_placement and means):
            return null_of_mean(means, self.target)
        # One lucky placement raises all the replicates, so averaging does not narrow the null.
        null = np.mean([null_of_mean([replicate], self.target) for replicate in means], axis=0)
        if self.subject.searched:
            null = np.maximum(null, self.subject.single_nulls.mean(axis=0))
        return float(null[0]), float(null[1])

    def chance(self, means: Sequence[Floats]) -> dict[str, float]:
        """The result of `null`, as the evidence columns that `beyond_chance` reads."""
        mean, percentile = self.null(means)
        return {"null_mean": mean, "null_99": percentile}

    def measures(self) -> pd.DataFrame:
        """This subject's rows of `measures.tsv`."""
        records = {
            "clean": self.subject.clean,
            "noisy": self.records("noisy"),
            "shuffled": self.subject.shuffled,
            "control": self.subject.control,
            **{arm: self.records(arm) for arm in self.arms},
        }
        return measures_table(self.model, self.graph_name, self.graph, self.target, records)


def highest_null(sources: Sequence[Source], field: str) -> float:
    """The highest of the sources' 99th percentiles of last-window alignment by chance.

    `field` is `word_means` or `own_means`.
    """
    percentiles = []
    for source in sources:
        _, percentile = source.null(source.subject.scored_means(source.subject.clean, field=field))
        percentiles.append(percentile)
    return float(pd.Series(percentiles).max())


def remark_on_words(sources: Sequence[Source]) -> str:
    """A sentence for the heading of a figure whose node names a model did not read, or ""."""
    models = [source for source in sources if source.parameters and source.label_nodes]
    substitutes = []  # the words of each model that did not read the node names
    for source in models:
        words = set(source.trials(source.conditions[0])[0].words)
        if words != set(source.graph.words):
            substitutes.append(words)
    if not substitutes:
        return ""
    if len(substitutes) < len(models):
        readers = f"{len(substitutes)} of the models"
    else:
        readers = "The model" if len(models) == 1 else "The models"
    kind = "nouns" if set().union(*substitutes) <= set(NOUNS) else "other words"
    return f". {readers} read {kind} in place of the node names."


def load_source(metadata: Settings, entries: Sequence[Path], seed: int) -> Source | Results:
    """Open a source from its cache entries, each of which lies in a folder named for its rule.

    `metadata` has the names of the `model` and the `graph`, and `label_nodes`. Entries without a
    graph are the PCA study's, and give its `Results`.
    """

    def made_by(*rules: str) -> list[Path]:
        return [entry for entry in entries if entry.parent.name in rules]

    if not (graphs := made_by("family_graph", "file_graph")):
        return Results(entries)
    models = [json.loads((entry / "model.json").read_bytes()) for entry in made_by("model")]
    spectra = made_by("spectrum")
    return Source(
        model=metadata["model"],
        parameters=sum(model["parameters"] for model in models),
        graph_name=metadata["graph"],
        graph=load(graphs[0] / "graph.npz", Graph),
        walk_folders=made_by("walks", "experiment_walks"),
        record_folders=made_by("records", "synthetic", "imported_states"),
        seed=seed,
        control_folders=made_by("controls"),
        modes=load(spectra[0] / "spectrum.npz", Spectrum) if spectra else None,
        label_nodes=metadata["label_nodes"],
        layer=metadata.get("layer"),  # release 0.2 had neither of these
        arms=metadata.get("arms", ()),
    )

"""Finds out what a run will do by making its cheap jobs: how long the walks are, which are unread.

The estimate, the choice of `probe` jobs and `prune` all ask here. An answer is None if it takes
something that this process does not have, such as a model that has not been described yet.
"""

import atexit
import shutil
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp
from typing import TYPE_CHECKING, Any

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import without_notices
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.trial_size import TrialSize, load_sizes
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.jobs import (
    GRAPH_RULES,
    VOCABULARY_RULES,
    WALK_RULES,
    AnyJob,
    Job,
)

if TYPE_CHECKING:
    from attention_spectra.graphs.graph import Graph
    from attention_spectra.pipeline.cache.lookup import Lookup

# Walks of more words, over all placements, take too long to draw before a run has been accepted.
MAX_EARLY_WORDS = 1_000_000
SAMPLED_PLACEMENTS = 2  # of such walks, to learn their sizes


def has_libraries() -> bool:
    """Whether cheap jobs can be made here. With conda, a host may have only Snakemake."""
    return all(map(find_spec, ("numpy", "scipy", "pandas", "networkx", "clevercsv", "babel")))


def temporary_folder() -> Path:
    """A new folder that is removed when the process ends."""
    folder = mkdtemp(prefix="attention-spectra-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def is_huge(walks: Job[Any], workspace: Workspace) -> bool:
    """Whether a job of walks is too large to be made early. Its vocabulary is made to tell."""
    vocabularies = walks.inputs_from(*VOCABULARY_RULES)
    if not vocabularies or walks.params.placements <= SAMPLED_PLACEMENTS:
        return False
    length = read_metadata(make(vocabularies[0], workspace))["length"]
    return bool(length * walks.params.placements > MAX_EARLY_WORDS)


class Lookahead:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._entries: dict[AnyJob, Path | None] = {}
        self._lookups: dict[tuple[AnyJob, Path], list[Lookup]] = {}

    def entry(self, job: AnyJob) -> Path | None:
        """The job's entry, which is made if need be."""
        if job not in self._entries:
            self._entries[job] = self._try_to_make(job, self.workspace)
        return self._entries[job]

    def model(self, job: AnyJob) -> ModelSource | None:
        """The description of the model among the job's inputs."""
        entry = self.entry(job.input_from("model"))
        return ModelSource.load(entry) if entry else None

    def graph(self, job: AnyJob) -> "Graph | None":
        """The graph among the job's inputs."""
        entry = self.entry(job.input_from(*GRAPH_RULES))
        if entry is None:
            return None
        from attention_spectra.pipeline.execute.graph_files import load_graph_entry

        return load_graph_entry(entry)

    def trial_sizes(self, walks: Job[Any]) -> list[TrialSize] | None:
        """The size of each trial of a job of walks."""
        if not self._is_only_sampled(walks):
            entry = self.entry(walks)
            return load_sizes(entry) if entry else None
        sample = self._sample(walks)
        if sample is None:
            return None
        sizes = load_sizes(sample)
        typical = [size for size in sizes if size.placement == SAMPLED_PLACEMENTS - 1]
        further = range(SAMPLED_PLACEMENTS, walks.params.placements)
        return sizes + [replace(size, placement=index) for index in further for size in typical]

    def lookups(self, records: AnyJob) -> "list[Lookup] | None":
        """Each trial of a `records` job, with its stored record if there is one."""
        walks = records.input_from(*WALK_RULES)
        if self._is_only_sampled(walks):
            of_sample = self._look_up(records, self._sample(walks)) or []
            if not any(lookup.record for lookup in of_sample):
                return None
        return self._look_up(records, self.entry(walks))

    def unread(self, records: AnyJob) -> list[TrialSize] | None:
        """The sizes of the trials of a `records` job that the model has yet to read."""
        lookups = self.lookups(records)
        if lookups is None:
            return self.trial_sizes(records.input_from(*WALK_RULES))
        return [lookup.trial.size for lookup in lookups if lookup.record is None]

    def missing_placements(self, records: AnyJob) -> set[int]:
        """The placements of which the store lacks a record. If that is unknown, all of them."""
        unread = self.unread(records)
        if unread is None:
            return set(range(records.input_from(*WALK_RULES).params.placements))
        return {size.placement for size in unread}

    def incomplete(self, jobs: list[AnyJob]) -> list[Job[Any]]:
        """Those `records` jobs among these for which a model may have to run."""
        return [job for job in jobs if job.rule == "records" and self.missing_placements(job)]

    @cached_property
    def _sample_workspace(self) -> Workspace:
        scratch = self.workspace.scratch or temporary_folder()
        return replace(self.workspace, scratch=scratch)

    def _is_only_sampled(self, walks: AnyJob) -> bool:
        vocabularies = walks.inputs_from(*VOCABULARY_RULES)
        if self._entries.get(walks) or not all(map(self.entry, vocabularies)):
            return False
        return is_huge(walks, self.workspace) and not self.workspace.find(walks)

    def _sample(self, walks: Job[Any]) -> Path | None:
        params = replace(walks.params, placements=SAMPLED_PLACEMENTS)
        sample = replace(walks, name=f"{walks.name}-sample", params=params)
        return self._try_to_make(sample, self._sample_workspace)

    def _look_up(self, records: Job[Any], walks: Path | None) -> "list[Lookup] | None":
        source, graph = self.model(records), self.graph(records)
        if walks is None or source is None or graph is None:
            return None
        if (records, walks) not in self._lookups:
            from attention_spectra.core.arrays import load_all
            from attention_spectra.core.trial import Trial
            from attention_spectra.pipeline.cache.lookup import look_up
            from attention_spectra.pipeline.cache.models import StoredModel

            params = records.params
            model = StoredModel(records.input_from("model").params, params.versions, self.workspace)
            with without_notices():  # of damaged records, which the jobs report
                lookups = look_up(
                    model.store, source, params.dtype, graph, load_all([walks], Trial)
                )
            self._lookups[records, walks] = lookups
        return self._lookups[records, walks]

    def _try_to_make(self, job: AnyJob, workspace: Workspace) -> Path | None:
        if entry := workspace.find(job):
            return entry
        if not all(map(self.entry, job.inputs)):
            return None
        # If the entry is not kept, the job will run again and give its notices then.
        with without_notices() if workspace.scratch else nullcontext():
            try:
                return make(job, workspace)
            except Exception:  # whatever it is, the job itself reports it if it has to run
                return None

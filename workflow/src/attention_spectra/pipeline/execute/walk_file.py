"""Reads the user's `walk.file` while a run is planned, since it decides how many jobs exist."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import without_notices
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan


def fit_config_to_walk_file(
    plan: Plan, walk_files: Sequence[AnyJob], workspace: Workspace | None = None
) -> None:
    """Set `walk.length` and `walk.placements` to those of the file, which must fit every graph.

    `walk_files` are the jobs that read it. Without a `workspace`, their entries are not kept.
    """
    if not walk_files:
        return
    if workspace is None:
        with TemporaryDirectory() as scratch, without_notices():
            fit_config_to_walk_file(plan, walk_files, Workspace(plan.cache, Path(scratch)))
        return
    entries = [make(job, workspace) for job in walk_files]
    metadata = read_metadata(entries[0])
    plan.config["walk"] |= {"length": metadata["length"], "placements": metadata["walks"]}

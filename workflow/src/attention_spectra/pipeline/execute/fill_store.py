"""Runs language models in this process, on the walks whose records the store lacks."""

from collections.abc import Sequence

from attention_spectra.pipeline.execute.lookahead import Lookahead
from attention_spectra.pipeline.execute.make import make, run_job
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.jobs import AnyJob
from attention_spectra.pipeline.plan.passes import Passes, needs_intact_records


def fill_store(
    passes: Passes, jobs: Sequence[AnyJob], workspace: Workspace, threads: int | None = None
) -> None:
    """Measure what the `records` jobs among these need, so that `make` can then make them all."""
    all_records = [job for job in jobs if job.rule == "records"]
    intact = [records for records in all_records if not needs_intact_records(records)]
    intervened = [records for records in all_records if needs_intact_records(records)]
    for group in (intact, intervened):
        for records in group:  # every model's words and walks first, so that refusals come early
            for job in records.inputs:
                make(job, workspace)
        for probe in passes.merge_by_model(Lookahead(workspace).incomplete(group)):
            folders = {job: make(job, workspace) for job in probe.inputs}
            run_job(probe, folders, workspace, threads)

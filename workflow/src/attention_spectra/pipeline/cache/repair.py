"""Deletes incomplete cache entries before Snakemake plans, since it takes any output for done."""

import shutil
from collections.abc import Collection

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import notice
from attention_spectra.pipeline.cache.locks import is_claimed
from attention_spectra.pipeline.plan.jobs import AnyJob, with_ancestors
from attention_spectra.pipeline.plan.run import Run

# Their entries outlast only a run that failed, and then prove nothing about the store or the hub.
TEMPORARY_RULES = ("weights", "probe", "ablation")


def repair_cache(run: Run, targets: Collection[str], dry_run: bool) -> list[AnyJob]:
    """Remove what is damaged, and return the jobs that must run although the report is current.

    A dry run only says what it has found.
    """
    if is_claimed(run.plan.outdir):
        return []
    damaged = [
        job
        for job in run.plan.jobs.values()
        if job.rule not in TEMPORARY_RULES and job.path.exists() and not job.was_done
    ]
    needed = run.needed_by(targets)
    in_report = set(with_ancestors([run.page])) if damaged and run.summary in needed else set()
    for job in damaged:
        when = "" if job in in_report else " when it is next needed"
        notice(f"{job.path} is damaged, so it is made again{when}")
    to_restore = [job for job in damaged if job in in_report]
    if run.summary in needed and run.page.was_done:  # then `load_run` relies on these entries
        to_restore += [section.tables for section in run.reported if not section.tables.was_done]
    if dry_run:
        return to_restore

    for job in damaged:
        shutil.rmtree(job.path)
    for rule in TEMPORARY_RULES:
        for entry in run.plan.cache.glob(f"{rule}/[!.]*"):
            if "files" in read_metadata(entry):  # those of release 0.1 list none, and hold records
                shutil.rmtree(entry)
    for publication in needed:
        if publication.marker.exists() and not publication.was_done:
            # Under another name it still tells which files are ours, but no longer counts as done.
            publication.marker.replace(publication.marker.with_name(f"{publication.name}@changed"))
    return to_restore

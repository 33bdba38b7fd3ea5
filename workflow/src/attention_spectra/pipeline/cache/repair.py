"""Snakemake takes whatever exists for done. So what is not whole goes, before it looks."""

import shutil
from collections.abc import Collection

from attention_spectra.core.entries import read_about
from attention_spectra.core.errors import notice
from attention_spectra.pipeline.cache.locks import is_claimed
from attention_spectra.pipeline.plan.run import Run

# Their outputs outlast only a run that failed, and then prove nothing about the store or the hub.
TEMPORARY = ("weights", "probe", "ablation")


def clear_away_damage(run: Run, targets: Collection[str], dry_run: bool) -> None:
    """A dry run only says what it has found."""
    if is_claimed(run.plan.outdir):
        return
    for job in run.plan.jobs.values():
        if job.stage not in TEMPORARY and job.path.exists() and not job.is_done:
            notice(f"{job.path} is damaged, so it is made again")
            if not dry_run:
                shutil.rmtree(job.path)
    if dry_run:
        return
    for entry in (entry for stage in TEMPORARY for entry in run.plan.cache.glob(f"{stage}/[!.]*")):
        if "files" in read_about(entry):  # commit 5dbe2f3 kept its records here
            shutil.rmtree(entry)
    for copy in (copy for target in targets or ["all"] for copy in run.wanted(target)):
        if copy.marker.exists() and not copy.is_done:
            copy.marker.replace(copy.marker.with_name(f"{copy.name}@changed"))

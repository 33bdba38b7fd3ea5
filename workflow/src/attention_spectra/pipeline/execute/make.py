"""Runs a job's own script in this process.

Snakemake calls `run_job` for each job that it schedules. `study`, the early checks, the estimate
and `prune` call `make`, so none of them has to imitate what a job would do.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import check_unchanged
from attention_spectra.core.entries import writing
from attention_spectra.core.errors import InputError, collected_notices
from attention_spectra.pipeline.execute.task import Task, Workspace
from attention_spectra.pipeline.plan.jobs import AnyJob
from attention_spectra.pipeline.plan.keys import code_digest, package_versions


def make(job: AnyJob, workspace: Workspace) -> Path:
    """Return the folder of the job's entry. If it is missing, make it, after the job's inputs."""
    if entry := workspace.find(job):
        return entry
    folders = {upstream: make(upstream, workspace) for upstream in job.inputs}
    return run_job(job, folders, workspace)


def run_job(
    job: AnyJob, folders: Mapping[AnyJob, Path], workspace: Workspace, threads: int | None = None
) -> Path:
    """Run the job on the entries of its inputs. Its own entry appears complete, or not at all."""
    started = time.perf_counter()
    main = _script_main(job.code_files[0])
    # The entry's name vouches for the code and the files as they were when the run was planned.
    if code_digest(job.code_files) != job.code_digest:
        raise InputError("the workflow's code has changed since the run started: start it again")
    check_unchanged(job.user_files)

    entry = workspace.new_entry(job)
    inputs = [f"{upstream.rule}/{upstream.name}" for upstream in job.inputs]
    metadata: dict[str, Any] = {"params": asdict(job.params), "inputs": inputs}
    with writing(entry, metadata) as output:
        with collected_notices(show=True) as notices:
            main(Task(job, folders, output, workspace, threads, metadata))
        check_unchanged(job.user_files)
        if notices:  # the report repeats them
            (output / "notices.txt").write_text("\n".join(notices) + "\n", encoding="utf-8")
        metadata["packages"] = package_versions()
        metadata["seconds"] = round(time.perf_counter() - started, 2)
    return entry


@cache
def _script_main(file: str) -> Callable[[Task[Any]], None]:
    spec = spec_from_file_location(Path(file).stem, file)
    assert spec and spec.loader
    script = module_from_spec(spec)
    spec.loader.exec_module(script)
    main: Callable[[Task[Any]], None] = script.main
    return main

"""Checks the user's input before any long job, so that a fault costs one line and no waiting.

A cheap job is checked by making it. For an expensive one, its file or settings are read as the job
will read them. Whatever needs PyTorch is done in a process of its own, by `model_checks.py`, so
that the process which reads the Snakefile stays light and holds no GPU.
"""

import json
import os
import pickle
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import InputError, notice
from attention_spectra.pipeline.execute.job_checks import JobChecks
from attention_spectra.pipeline.execute.lookahead import Lookahead
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.params.pca import OnDevice
from attention_spectra.pipeline.params.training import TrainParams
from attention_spectra.pipeline.plan.jobs import WALK_RULES, AnyJob, Plan
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.model_jobs import notice_absent_folders
from attention_spectra.pipeline.plan.passes import memory_setting


@dataclass(frozen=True)
class ModelCheckRequest:
    """What `model_checks.py` is asked to check."""

    deferred: list[AnyJob]  # jobs whose check needs PyTorch
    records: list[AnyJob]  # pending `records` jobs, whose model may have to run
    workspace: Workspace
    device: str | None  # None if the jobs run elsewhere, or with another PyTorch
    memory: float | None  # the gigabytes that weights may take there
    trains_on_device: bool
    dry_run: bool


def check_run(
    plan: Plan, pending: Sequence[AnyJob], workspace: Workspace, machine: Machine, dry_run: bool
) -> None:
    """Raise InputError if the run is bound to fail, and say what was read from the user's files.

    Every file is checked, whether or not one of the `pending` jobs reads it.
    """
    notice_absent_folders(plan)
    to_run = set(pending)
    checks = JobChecks(workspace, dry_run)
    for job in plan.jobs.values():
        if job.user_files and job.was_done:
            checks.note_read(job, read_metadata(job.path).get("read"))
    with checks.reporting():
        for job in plan.jobs.values():
            # A design's file is checked with its finding's tables, which needs no model.
            reads_a_file = job.user_files and job.rule not in WALK_RULES
            if job in to_run or (reads_a_file and not job.was_done):
                checks.check(job)

    is_local = not (machine.cluster or machine.conda)
    request = ModelCheckRequest(
        deferred=checks.deferred,
        records=Lookahead(workspace).incomplete(list(pending)),
        workspace=replace(workspace, opens_models=True),
        device=machine.device if is_local else None,
        memory=memory_setting(plan.config),
        trains_on_device=is_local and _trains_on_device(pending),
        dry_run=dry_run,
    )
    # Without PyTorch here, the jobs have it in their conda environment and check for themselves.
    if (request.deferred or request.records or request.trains_on_device) and find_spec("torch"):
        answer = _ask_subprocess(request)
        for line in answer.get("read", ()):
            print(line, file=sys.stderr)
        for message in answer.get("notices", ()):
            notice(message)
        if answer.get("refusal"):
            raise InputError(answer["refusal"])


def _trains_on_device(jobs: Collection[AnyJob]) -> bool:
    trainings = [job.params for job in jobs if isinstance(job.params, OnDevice | TrainParams)]
    return any(params.device != "cpu" for params in trainings)


def _ask_subprocess(request: ModelCheckRequest) -> dict[str, Any]:
    """Return the answer of `check_models`, or an empty one if its process crashes."""
    paths = filter(None, [str(LIBRARY.parent), os.environ.get("PYTHONPATH")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    if request.dry_run:
        environment["HF_HUB_OFFLINE"] = "1"
    process = subprocess.run(
        [sys.executable, "-P", "-m", "attention_spectra.pipeline.execute.model_checks"],
        input=pickle.dumps(request),
        env=environment,
        capture_output=True,
        check=False,
    )
    if process.returncode:  # such as for want of memory on a login node
        print(process.stderr.decode(errors="replace"), end="", file=sys.stderr)
        return {}
    return dict(json.loads(process.stdout.splitlines()[-1]))

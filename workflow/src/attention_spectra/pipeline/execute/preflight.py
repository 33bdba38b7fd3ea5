"""Checks users' input before any job starts, so that a fault costs one line and no waiting.

The jobs repeat these checks. That covers a host whose libraries exist only in conda environments.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Collection
from importlib.util import find_spec
from typing import Any

from attention_spectra.core.errors import LOGGER, InputError, notice
from attention_spectra.pipeline.console.estimate import Estimate, estimate
from attention_spectra.pipeline.execute.check_files import check_job, repeat_what_was_read
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.keys import LIBRARY

REFUSED = 3  # the exit status of a check that has printed its one line
_HELD: list[str] = []  # the readers' notices, which are the jobs' to give if any job runs


def _has_libraries() -> bool:
    return all(map(find_spec, ("numpy", "networkx", "chardet", "clevercsv", "babel", "matplotlib")))


def _hold(record: logging.LogRecord) -> bool:
    _HELD.append(record.getMessage())
    return False


def _give_held_notices() -> None:
    LOGGER.removeFilter(_hold)
    for message in dict.fromkeys(_HELD):
        notice(message)


def check_files(plan: Plan) -> None:
    """Check the files and settings of the jobs that are not in the cache yet."""
    _HELD.clear()
    LOGGER.addFilter(_hold)
    try:
        for job in plan.jobs.values() if _has_libraries() else ():
            if job.path.exists():
                repeat_what_was_read(job.path, job.params)
            else:
                check_job(job.stage, job.settings)
    except InputError:
        _give_held_notices()
        raise
    finally:
        LOGGER.removeFilter(_hold)


def check_run(
    plan: Plan,
    machine: Machine,
    pending: Collection[Job],
    unread: Collection[Job],
    cores: int | None,
    dry_run: bool,
) -> Estimate | None:
    """Refuse what this machine cannot do, and say what the rest will take."""
    if dry_run:
        _give_held_notices()
    described = _check_models(plan, machine, pending, unread, dry_run)
    if not (pending and _has_libraries()):
        return None
    expected = estimate(plan, machine, pending, cores, described)
    expected.check(plan.outdir)
    expected.announce()
    return expected


def _check_models(
    plan: Plan, machine: Machine, pending: Collection[Job], unread: Collection[Job], dry_run: bool
) -> dict[str, Any]:
    """Check the device, and describe the models that have walks to read. A dry run is offline.

    This takes a process of its own, which takes its imports and its hold on a card with it.
    """
    named = any(job.params.get("device", "cpu") != "cpu" for job in pending)
    local = not (machine.cluster or machine.conda)  # or else the jobs' PyTorch is not this one
    if not (unread or (named and local)) or not find_spec("transformers"):
        return {}
    order = {
        "cache": str(plan.cache),
        "device": machine.device if local else None,
        "readings": [job.settings for job in unread],
        "dry_run": dry_run,
    }
    paths = [str(LIBRARY.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    offline = {"HF_HUB_OFFLINE": "1"} if dry_run else {}
    check = subprocess.run(
        [sys.executable, "-P", "-m", "attention_spectra.pipeline.execute.check_models"],
        input=json.dumps(order),
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), **offline},
        capture_output=True,
        text=True,
        check=False,
    )
    if check.returncode == REFUSED:
        raise InputError(check.stdout.splitlines()[-1])
    if check.returncode:
        print(check.stderr, end="", file=sys.stderr)
        return {}
    *notices, described = check.stdout.splitlines(keepends=True)
    sys.stderr.writelines(notices)
    return dict(json.loads(described))

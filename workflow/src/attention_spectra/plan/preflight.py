"""Checks users' input before any job starts, so that a fault costs one line and no waiting.

The jobs repeat these checks. That covers a host whose libraries exist only in conda environments.
"""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.plan.jobs import Job, Plan
from attention_spectra.plan.keys import LIBRARY

REFUSED = 3  # the exit status of a check that has printed its one line


@contextmanager
def _without_notices() -> Iterator[None]:
    """The jobs give them, and keep them for the report."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


def _settings(job: Job) -> dict[str, Any]:
    """The job's params, with those of the jobs that read its graph and its words."""
    readers = {name: job.inputs[name] for name in ("graph", "word_list") if name in job.inputs}
    return {**job.params, **{name: reader.params for name, (reader,) in readers.items()}}


def check_files(plan: Plan) -> None:
    """Check the files and settings of the jobs that are not in the cache yet."""
    if all(find_spec(name) for name in ("numpy", "networkx", "charset_normalizer")):
        from attention_spectra.checks.files import check_job

        with _without_notices():
            for job in plan.jobs.values():
                if not job.path.exists():
                    check_job(job.stage, _settings(job))


def check_models(plan: Plan, needed: Collection[str]) -> None:
    """Check the models of the jobs about to run, in a process that takes its imports with it."""
    jobs = [*plan.stage("vocabulary"), *plan.stage("ablation")]
    pending = [_settings(job) for job in jobs if str(job.path) in needed]
    if not pending or not find_spec("transformers"):
        return
    paths = [str(LIBRARY.parent), *filter(None, [os.environ.get("PYTHONPATH")])]
    check = subprocess.run(
        [sys.executable, "-m", "attention_spectra.checks.models"],
        input=json.dumps(pending),
        env={**os.environ, "PYTHONPATH": os.pathsep.join(paths)},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if check.returncode == REFUSED:
        raise InputError(check.stdout.strip())

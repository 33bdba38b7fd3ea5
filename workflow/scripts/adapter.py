"""What every script does around its few lines: log, check what it reads, and write an entry.

Scripts import this first, because it puts the checkout's library on the path.
"""

import atexit
import gc
import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "src"))

from attention_spectra.core.digests import has_content
from attention_spectra.core.entries import is_whole, writing
from attention_spectra.core.errors import LOGGER, InputError, print_notices, refusing
from attention_spectra.pipeline.plan.keys import LIBRARY, code_digest, packages

print_notices()
atexit.register(gc.freeze)  # or the end of a job spends up to a second collecting its imports


@dataclass(frozen=True)
class Task:
    params: dict[str, Any]
    inputs: dict[str, list[Path]]  # by the names that the rule gives them
    output: Path
    threads: int
    users_files: dict[str, str]  # their digests when the run was planned
    about: dict[str, Any] = field(default_factory=dict)  # goes into job.json

    @property
    def cache(self) -> Path:
        return self.output.parents[1]

    def input(self, name: str) -> Path:
        """The folder of an input that is one job."""
        (folder,) = self.inputs[name]
        return folder

    def named(self, job: str) -> Path:
        """The folder of the input that is this job."""
        return next(path for paths in self.inputs.values() for path in paths if path.name == job)

    def finding_files(self) -> dict[str, Path]:
        """By name. The user's own finding is the job's one `file`."""
        listed = self.params["findings"].items()
        return {
            name: LIBRARY / file if file else Path(self.params["file"]) for name, file in listed
        }

    def check_users_files(self) -> None:
        """Before anything is stored under a key that names their content."""
        for path, content in self.users_files.items():
            if not has_content(Path(path), content):
                raise InputError(f"{path} has changed since the run started: start it again")


def _start_log(log: Path, notices: Path) -> None:
    everything = logging.FileHandler(log, mode="w", encoding="utf-8")
    everything.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[everything], level=logging.WARNING)
    logging.captureWarnings(True)
    LOGGER.setLevel(logging.INFO)
    LOGGER.addHandler(kept := logging.FileHandler(notices, encoding="utf-8", delay=True))
    kept.addFilter(lambda record: record.levelno == logging.WARNING)


def _check_start(job: Task, origin: dict[str, Any]) -> None:
    job.check_users_files()
    if code_digest(tuple(map(Path, origin["sources"]))) != origin["code"]:
        raise InputError("the workflow's code has changed since the run started: start it again")
    for folder in (folder for folders in job.inputs.values() for folder in folders):
        if not is_whole(folder):
            raise InputError(f"{folder} is damaged: start the run again, which makes it anew")


@contextmanager
def task() -> Iterator[Task]:
    """The running job. Its result appears under its final name whole, or not at all."""
    snakemake = sys.modules["__main__"].snakemake
    params, origin = snakemake.params.job, snakemake.params.origin
    inputs = {name: [Path(path) for path in paths] for name, paths in snakemake.input.items()}
    names = {name: [f"{p.parent.name}/{p.name}" for p in paths] for name, paths in inputs.items()}
    about, started = {"params": params, "inputs": names}, time.perf_counter()
    with refusing(), writing(Path(snakemake.output[0]), about) as partial:
        _start_log(Path(snakemake.log[0]), partial / "notices.txt")
        files = origin["files"] | params.get("folders", {})
        job = Task(params, inputs, partial, snakemake.threads, files, about)
        _check_start(job, origin)
        try:
            yield job
        except Exception as error:
            if not isinstance(error, InputError):  # which `refusing` logs in one line
                LOGGER.exception("failed")
            raise
        job.check_users_files()
        about |= {"packages": packages(), "seconds": round(time.perf_counter() - started, 2)}
    LOGGER.info("finished in %s s", about["seconds"])

"""Snakemake runs this for every job with an entry in the cache. It calls that job's own script."""

import atexit
import gc
import logging
import pickle
import signal
import sys
from pathlib import Path

import checkout  # noqa: F401

from attention_spectra.core.errors import LOGGER, InputError, one_line_errors, print_notices
from attention_spectra.pipeline.cache.locks import exit_when_the_run_ends
from attention_spectra.pipeline.execute.make import run_job
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.jobs import AnyJob


def start_log(file: str) -> None:
    handler = logging.FileHandler(file, mode="w", encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.captureWarnings(True)
    LOGGER.setLevel(logging.INFO)


def run(job: AnyJob, threads: int) -> None:
    workspace, folders = Workspace(Path(job.cache)), {}
    for upstream in job.inputs:
        folder = workspace.find(upstream)
        if folder is None:
            raise InputError(
                f"{upstream.path} is damaged: start the run again, which makes it anew"
            )
        folders[upstream] = folder
    run_job(job, folders, workspace, threads)


snakemake = sys.modules["__main__"].snakemake
signal.signal(signal.SIGINT, signal.SIG_DFL)  # on Ctrl-C, only the main process has its say
exit_when_the_run_ends()
atexit.register(gc.freeze)  # or else exiting spends up to a second on collecting the imports
print_notices()
with one_line_errors():
    start_log(snakemake.log[0])
    try:
        run(pickle.loads(snakemake.params.job), snakemake.threads)
    except Exception as error:
        LOGGER.error(error, exc_info=not isinstance(error, InputError))
        raise
    LOGGER.info("finished")

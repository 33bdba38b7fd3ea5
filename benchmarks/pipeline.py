"""A fresh run under Snakemake, and the same scripts called one after another in one process."""

import csv
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from attention_spectra.pipeline.cache.publications import publish
from attention_spectra.pipeline.execute.fill_store import fill_store
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.run import plan_run
from benchmarks.harness import PROJECT, Work

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


def _claims(outdir: str) -> dict[str, Any]:
    with (Path(outdir) / "claims.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return {
        "verdicts": np.array([[row["claim"], row["subject"], row["verdict"]] for row in rows]),
        "measured": np.array([float(row["measured"] or "nan") for row in rows]),
    }


def _snakemake(*arguments: str) -> str:
    command = [sys.executable, "-m", "snakemake", "--cores", "all", *arguments]
    process = subprocess.run(command, capture_output=True, text=True)
    if process.returncode:
        sys.exit(process.stderr[-4000:])
    return process.stdout + process.stderr


def _run_workflow(outdir: str, configfile: str | None) -> str:
    files = ["--configfile", configfile] if configfile else []
    return _snakemake(*files, "--config", f"outdir={outdir}")


def _was_idle(log: str) -> dict[str, Any]:
    return {"having nothing to do": np.array("Nothing to be done" in log)}


def fresh(outdir: str, configfile: str | None) -> Work:
    return Work(lambda: _run_workflow(outdir, configfile), lambda _: _claims(outdir))


def idle(outdir: str, configfile: str | None) -> Work:
    return Work(lambda: _run_workflow(outdir, configfile), _was_idle)


def empty(folder: str) -> Work:
    snakefile = Path(folder) / "Snakefile"
    snakefile.write_text(f"rule all:\n    input: {str(snakefile)!r}\n")
    return Work(lambda: _snakemake("--snakefile", str(snakefile), "--directory", folder), _was_idle)


def one_process(outdir: str, configfile: str | None) -> Work:
    """The same jobs, made one after another in this process."""

    def run() -> None:
        files = [Path(configfile)] if configfile else []
        settings = yaml.safe_load(files[0].read_text(encoding="utf-8")) if files else {}
        planned = plan_run({**settings, "outdir": outdir}, PROJECT, config_files=files)
        workspace = Workspace(planned.plan.cache)
        fill_store(planned.passes, planned.pending(["all"]), workspace, CORES)
        for publication in planned.asked_by("all"):
            sources = [make(job, workspace) for job in publication.sources]
            marker, files_to_copy = publication.marker, publication.files
            marker.parent.mkdir(exist_ok=True)
            publish(marker, publication.folder, files_to_copy, sources, publication.current_markers)

    return Work(run, lambda _: _claims(outdir))

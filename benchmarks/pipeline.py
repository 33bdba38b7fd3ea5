"""A fresh run under Snakemake, and the same scripts called one after another in one process."""

import csv
import logging
import os
import runpy
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from attention_spectra.core.entries import read_about
from attention_spectra.core.errors import LOGGER
from attention_spectra.pipeline.cache.publications import publish
from attention_spectra.pipeline.plan.jobs import Job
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
    return _snakemake(*files, "--notemp", "--config", f"outdir={outdir}")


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


def _call_script(job: Job, inputs: dict[str, list[Path]], scripts: Path) -> None:
    """Give the script what Snakemake would: see workflow/scripts/adapter.py."""
    log = job.path.parents[2] / "logs" / job.stage / f"{job.name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    vars(sys.modules["__main__"])["snakemake"] = SimpleNamespace(
        input=inputs,
        output=[job.path],
        log=[log],
        params=SimpleNamespace(job=job.params, origin=job.origin),
        threads=CORES,
    )
    runpy.run_path(str(scripts / f"{job.script}.py"))
    for logger in (logging.getLogger(), LOGGER):
        while logger.handlers:
            logger.handlers.pop().close()


def one_process(outdir: str, configfile: str | None, like: str) -> Work:
    """The jobs that Snakemake ran into `like`, with the inputs that their rules named there."""

    def run() -> None:
        files = [Path(configfile)] if configfile else []
        given = yaml.safe_load(files[0].read_text(encoding="utf-8")) if files else {}
        planned = plan_run({**given, "outdir": outdir}, PROJECT, config_files=files)
        plan, pending = planned.plan, planned.pending(["all"])
        planned.passes.share_loading(planned.passes.unread(pending))
        named = {
            plan.jobs[key]: read_about(entry)["inputs"]
            for entry in Path(like).glob("cache/*/*")
            if (key := (entry.parent.name, entry.name)) in plan.jobs
        }
        page = planned.summary.sources[-1]  # whose key names the outdir
        named[page] = read_about(next(Path(like).glob("cache/page/*")))["inputs"]
        jobs = {f"{job.stage}/{job.name}": job for job in named}
        needs = {job: [jobs[n] for names in named[job].values() for n in names] for job in named}
        sys.path.insert(0, str(plan.scripts))
        for job in TopologicalSorter(needs).static_order():
            inputs = {role: [plan.cache / n for n in names] for role, names in named[job].items()}
            _call_script(job, inputs, plan.scripts)
        for copy in planned.asked_by("all"):
            copy.marker.parent.mkdir(exist_ok=True)
            sources = [job.path for job in copy.sources]
            publish(copy.marker, copy.folder, copy.files, sources, copy.siblings)

    return Work(run, lambda _: _claims(outdir))

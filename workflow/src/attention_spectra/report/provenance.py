"""Builds `provenance.json`: the code, models, devices and packages that made a run's results.

The details come from the `job.json` in each job's cache entry. If a cache was copied only in part,
the jobs whose entries are missing are listed as absent.
"""

import hashlib
import json
import platform
import subprocess
from collections import defaultdict
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from attention_spectra.core.entries import read_metadata

MODEL_FIELDS = ("name", "commit", "tokenizer", "tokenizer_commit", "parameters")
ADAPTER_FIELDS = ("base", "base_commit")
CODE_SUFFIXES = {".py", ".smk", ".yaml", ".html", ".css", ".js", ".rst", ".md"}


def provenance(
    cache: Path, jobs: Sequence[str], config: Mapping[str, Any], arguments: str, project: Path
) -> dict[str, Any]:
    """Return the content of `provenance.json`, as docs/reference/report.md describes it.

    `jobs` are the run's entries under `cache`, each named `<rule>/<job>`. `arguments` are those of
    the command that repeats the run, and `project` is the folder of its Snakefile.
    """
    releases_by_package = defaultdict(set, jinja2={version("jinja2")})
    seconds_by_rule: dict[str, float] = defaultdict(float)
    models, devices, absent_jobs = [], [], []
    for job in jobs:
        metadata = read_metadata(cache / job)
        if not metadata:
            absent_jobs.append(job)
            continue
        # A job that collects stored records also lists the forward passes that made them.
        for step in (metadata, *metadata.get("passes", ())):
            for package, release in step["packages"].items():
                releases_by_package[package].add(release)
            rule = step.get("rule", job.partition("/")[0])
            seconds_by_rule[rule] += step["seconds"]
            if "source" in step:
                device = {"job": job, **step["source"]}
                if device not in devices:
                    devices.append(device)
        model_file = cache / job / "model.json"
        if model_file.is_file():
            models.append(_read_model(model_file))
    return {
        "command": f"./run {arguments}",
        "config": config,
        "code": code_revision(project),
        "models": models,
        "devices": devices,
        "python": platform.python_version(),
        "packages": {
            name: sorted(releases_by_package[name]) for name in sorted(releases_by_package)
        },
        "seconds": {rule: round(seconds, 1) for rule, seconds in seconds_by_rule.items()},
        "absent_jobs": absent_jobs,
    }


def _read_model(file: Path) -> dict[str, Any]:
    """Read the fields of a `model.json` that identify the model, and an adapter's base model."""
    model = json.loads(file.read_bytes())
    fields = MODEL_FIELDS + ADAPTER_FIELDS if model.get("base") else MODEL_FIELDS
    return {field: model.get(field) for field in fields}


def code_revision(project: Path) -> dict[str, Any]:
    """Identify the workflow's code by a digest of its files and, in a git checkout, its commit."""
    digest = hashlib.sha256()
    for file in [project / "Snakefile", *sorted((project / "workflow").rglob("*"))]:
        if file.is_file() and (file.suffix in CODE_SUFFIXES or file.name == "Snakefile"):
            name = file.relative_to(project).as_posix()
            digest.update(f"{name}\0{file.read_text(encoding='utf-8')}\0".encode())
    commit = _git(project, "rev-parse", "HEAD")
    modified = None
    if commit:
        modified = bool(_git(project, "status", "--porcelain", "--", "Snakefile", "workflow"))
    return {"commit": commit, "modified": modified, "digest": digest.hexdigest()[:16]}


def _git(project: Path, *arguments: str) -> str | None:
    """Return the output of a git command, or None if it fails or the project is no checkout."""
    # An installed copy may lie inside the user's own repository, whose commit is not the code's.
    if not (project / ".git").exists():
        return None
    command = ["git", "--no-optional-locks", "-C", str(project), *arguments]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return None

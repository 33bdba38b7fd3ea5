"""The early checks that need PyTorch: the device, each model's words and size, and `.pt` files.

`early_checks.py` runs this module as a program. It reads a pickled request from standard input,
and prints its answer as one line of JSON. No weights are downloaded.
"""

import json
import pickle
import sys
from pathlib import Path
from typing import Any

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError, collected_notices
from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.models import hub
from attention_spectra.pipeline.execute.early_checks import ModelCheckRequest
from attention_spectra.pipeline.execute.job_checks import JobChecks
from attention_spectra.pipeline.execute.lookahead import Lookahead
from attention_spectra.pipeline.plan.jobs import WALK_RULES, Job


def check_models(request: ModelCheckRequest) -> dict[str, Any]:
    """Return the lines on what was `read`, the `notices`, and a `refusal` or None."""
    checks, refusal = JobChecks(request.workspace, request.dry_run), None
    unreachable: list[str] = []
    with collected_notices(show=False) as notices:
        try:
            if request.device and request.trains_on_device:
                choose_device(request.device)
            for job in request.deferred:
                _check_job(job, checks, unreachable, request.dry_run)
            _check_models_that_will_run(request)
        except InputError as error:
            refusal = str(error)
    # In a real run, the jobs give the notices about their device themselves.
    notices = unreachable + (notices if request.dry_run else [])
    return {
        "read": checks.read_lines(),
        "notices": checks.notices(refused=bool(refusal)) + list(dict.fromkeys(notices)),
        "refusal": refusal,
    }


def _check_job(job: Job[Any], checks: JobChecks, unreachable: list[str], dry_run: bool) -> None:
    """A dry run is offline, so it passes over what only the hub could answer."""
    try:
        checks.check(job)
    except hub.Unreachable:
        if not dry_run:
            raise
        if job.rule == "model":
            model = job.params.model
            unreachable.append(
                f"{model} is not a folder or in the local cache: a run will ask the hub"
            )


def _check_models_that_will_run(request: ModelCheckRequest) -> None:
    lookahead, checked = Lookahead(request.workspace), set()
    incomplete = lookahead.incomplete(request.records)
    if incomplete and request.device:
        choose_device(request.device)
    for records in incomplete:
        source = lookahead.model(records)
        if source is None:
            continue
        _check_ablated_heads(records.input_from(*WALK_RULES), source)
        if source not in checked:
            checked.add(source)
            _check_weights(source, request, records.params.dtype)


def _check_ablated_heads(walks: Job[Any], source: ModelSource) -> None:
    """The design of `head_ablation` would see this only after the intact model's walks."""
    most, heads = (
        max(walks.params.settings.get("ablated_heads") or [0]),
        source.blocks * source.heads,
    )
    if most > heads > 0:
        raise InputError(
            f"config key `extended.ablated_heads`: the model has at most {heads} heads, "
            f"fewer than {most}; lower it"
        )


def _check_weights(source: ModelSource, request: ModelCheckRequest, dtype: str) -> None:
    """Refuse weights that are gone, that the device cannot hold, or that cannot be downloaded."""
    from attention_spectra.llm.models.building import require
    from attention_spectra.llm.models.placement import fitting_device

    commits = {source.name: source.commit}
    if source.base:
        commits[source.base] = source.base_commit
    for name, commit in commits.items():
        if commit is None and not Path(name).expanduser().is_dir():
            raise InputError(
                f"the model {name} has walks to read that the cache lacks, and its folder is not "
                "on this machine: copy it here, or go back to the config that the cache was made by"
            )
    if source.adapted:
        require("peft", source.name)
    try:
        if request.device:
            fitting_device(source, request.device, dtype, request.memory)
        for name, commit in commits.items():
            if commit:
                hub.absent_weights(name, commit)
    except hub.Unreachable:
        if not request.dry_run:
            raise


if __name__ == "__main__":
    print(json.dumps(check_models(pickle.load(sys.stdin.buffer))))

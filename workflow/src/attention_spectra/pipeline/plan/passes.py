"""Plans the jobs that run a language model: `probe`, `ablation`, and `weights` before them.

They put records into the store, from which the `records` jobs take them. They are in no other
job's key, so how the forward passes are shared out among them changes no result. `ablation` is
`probe` for the walks of a design that builds on the intact records, and which so come later.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import digest
from attention_spectra.llm.models.files import ADAPTER_CONFIG
from attention_spectra.pipeline.params.fields import Params
from attention_spectra.pipeline.params.models import (
    ModelParams,
    ProbeBatch,
    ProbeParams,
    RecordsParams,
)
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES, WALK_RULES, AnyJob, Job, Plan

Records = Job[RecordsParams]
Placements = tuple[int, ...]
# Gives the placements of a `records` job that the store lacks.
MissingPlacements = Callable[[Records], Collection[int]]


class Passes:
    """By default, a job reads `probe.placements_per_job` placements of one set of walks."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._merged: dict[Records, AnyJob] = {}
        # All are planned, needed or not: a cluster's job plans again, and must find itself.
        self._shards: dict[Records, dict[Placements, AnyJob]] = defaultdict(dict)
        by_content: dict[str, AnyJob] = {}
        size = plan.config["probe"]["placements_per_job"]
        for records in list(plan.jobs_of("records")):
            placements = _all_placements(records)
            for start in range(0, len(placements), size):
                shard = placements[start : start + size]
                content = _content_key(records, shard)
                if content not in by_content:
                    by_content[content] = self._add_job(records.slug, [(records, shard)])
                self._shards[records][shard] = by_content[content]

    def merge_by_model(self, incomplete: Sequence[Records]) -> list[AnyJob]:
        """Plan one job for all of a model's walks, to load it only once, and return those jobs."""
        groups = defaultdict(list)
        for records in incomplete:
            groups[records.input_from("model"), _rule_for(records)].append(records)
        for (model, _), group in groups.items():
            job = self._add_job(model.slug, [(each, _all_placements(each)) for each in group])
            self._merged |= dict.fromkeys(group, job)
        return list(dict.fromkeys(self._merged[records] for records in incomplete))

    def before(self, records: Records, missing: MissingPlacements) -> list[AnyJob]:
        """The jobs that must run before the store has all that this `records` job asks for."""
        if records in self._merged:
            return [self._merged[records]]
        if records.was_done:
            return []
        lacking = set(missing(records))
        return [job for shard, job in self._shards[records].items() if lacking & set(shard)]

    def _add_job(self, slug: str, parts: Sequence[tuple[Records, Placements]]) -> AnyJob:
        first, config = parts[0][0], self._plan.config
        model = first.input_from("model")
        inputs = [job for records, _ in parts for job in records.inputs]
        if _may_download(model.params):
            inputs.append(self._plan.add("weights", model.slug, Params(), [model]))
        batches = [
            ProbeBatch(
                graph=records.input_from(*GRAPH_RULES).name,
                walks=records.input_from(*WALK_RULES).name,
                placements=placements,
            )
            for records, placements in parts
        ]
        batch_size = config["probe"]["batch_size"]
        params = ProbeParams(
            versions=first.params.versions,
            dtype=first.params.dtype,
            batches=batches,
            device=config["device"],
            memory=memory_setting(config),
            batch_size=None if batch_size == "auto" else batch_size,
        )
        return self._plan.add(_rule_for(first), slug, params, inputs, script="probe")


def memory_setting(config: Mapping[str, Any]) -> float | None:
    """The gigabytes of `probe.memory`, or None for `auto`."""
    memory = config["probe"]["memory"]
    return None if memory == "auto" else float(memory)


def needs_intact_records(records: AnyJob) -> bool:
    """Whether the walks of this `records` job are made from other records of the model."""
    return bool(records.input_from(*WALK_RULES).inputs_from("records"))


def _all_placements(records: Records) -> Placements:
    return tuple(range(records.input_from(*WALK_RULES).params.placements))


def _rule_for(records: Records) -> str:
    return "ablation" if needs_intact_records(records) else "probe"


def _content_key(records: Records, placements: Placements) -> str:
    """Hash what a shard reads. Two studies may differ only in how many placements they have."""
    walks: Job[Any] = records.input_from(*WALK_RULES)
    design = walks.params.keyed() | {"placements": placements}
    model = records.input_from("model").params.identity
    files = list(walks.user_files.values())
    return digest([model, walks.script, design, files, [job.name for job in walks.inputs]])


def _may_download(model: ModelParams) -> bool:
    """Whether the model, its tokenizer or an adapter's base may be on the hub."""
    if model.in_memory:
        return False
    names = [model.model, model.tokenizer] if model.tokenizer else [model.model]
    is_adapter = Path(model.model, ADAPTER_CONFIG).is_file()
    return is_adapter or not all(Path(name).is_dir() for name in names)

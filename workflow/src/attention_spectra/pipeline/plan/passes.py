"""The jobs that load a model and fill the store: `probe`, `ablation`, and `weights` before them.

They are in no other job's key, so how the passes are shared out changes no result.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from attention_spectra.core.digests import digest
from attention_spectra.core.errors import InputError, without_notices
from attention_spectra.llm.models.adapters import CONFIG as ADAPTER
from attention_spectra.pipeline.cache.lookup import stored_records
from attention_spectra.pipeline.plan.jobs import Job, Plan

Placements = tuple[int, ...] | None  # None: all
Part = tuple[Job, Placements]  # of a `records` job


class Passes:
    def __init__(self, plan: Plan) -> None:
        self.plan, self._size = plan, plan.config["probe"]["placements_per_job"]
        self._together: dict[Job, Job] = {}
        # A cluster's job reads the Snakefile again, and must find itself whatever the store holds.
        self._shards: dict[Job, dict[Placements, Job]] = defaultdict(dict)
        alike: dict[str, Job] = {}  # two studies may differ only in how many placements they have
        for records in list(plan.stage("records")):
            (walks,), ablated = (
                records.made_by("walks", "experiment_walks"),
                records.params["ablation"],
            )
            design = [{**walks.params, "placements": 0}, [job.name for job in walks.inputs]]
            for part in self._parts(records):
                key = digest([records.params["identity"], design, ablated and records.name, part])
                if key not in alike:
                    alike[key] = self._job([(records, part)])
                self._shards[records][part] = alike[key]

    def unread(self, jobs: Collection[Job]) -> list[Job]:
        """Those of these jobs that need a model to run, intact readings before ablations."""
        return [job for job in self._shards if job in jobs and _lacks(job, None)]

    def share_loading(self, unread: Sequence[Job]) -> None:
        """On one machine, nothing is gained by loading a model twice."""
        by_model = defaultdict(list)
        for records in unread:
            by_model[records.params["identity"]].append(records)
        for readings in by_model.values():
            job = self._job([(records, None) for records in readings], together=True)
            self._together |= dict.fromkeys(readings, job)

    def before(self, records: Job) -> list[Job]:
        """What must run before the store has all these records."""
        if records in self._together:
            return [self._together[records]]
        if records.is_done or not _lacks(records, None):
            return []
        return [job for part, job in self._shards[records].items() if _lacks(records, part)]

    def _parts(self, records: Job) -> Iterator[Placements]:
        placements = range(records.settings["walks"]["placements"])
        return (
            tuple(placements[start : start + self._size]) for start in placements[:: self._size]
        )

    def _job(self, parts: Sequence[Part], together: bool = False) -> Job:
        first, config = parts[0][0], self.plan.config
        (model,) = first.made_by("model")
        readings = [
            {
                "graph": records.made_by("family_graph", "file_graph")[0].name,
                "walks": records.made_by("walks", "experiment_walks")[0].name,
                "ablation": records.params["ablation"],
                "placements": placements,
            }
            for records, placements in parts
        ]
        inputs = [job for records, _ in parts for job in records.inputs]
        if together:  # then the intact records come from this very job
            inputs = [job for job in inputs if job.stage != "records"]
        names = {model.params["model"], model.params["tokenizer"]} - {None}
        adapted = (Path(model.params["model"]) / ADAPTER).is_file()  # its base may be on the hub
        if adapted or not names <= model.params["folders"].keys():
            inputs.append(self.plan.job("weights", model.slug, inputs=[model]))
        size = config["probe"]["batch_size"]
        return self.plan.job(
            "ablation" if first.params["ablation"] and not together else "probe",
            model.slug if together else first.slug,
            {"readings": readings, **{name: first.params[name] for name in ("versions", "dtype")}},
            inputs,
            script="probe",
            unkeyed={
                **model.params,
                "device": config["device"],
                "batch_size": None if size == "auto" else size,
            },
        )


@cache
def _lacks(records: Job, placements: Placements) -> bool:
    """If it cannot be told here, the job finds out: this host may have nothing but Snakemake."""
    with without_notices(), suppress(ImportError, InputError):
        return None in stored_records(records.path.parents[1], records.settings, placements)
    return True

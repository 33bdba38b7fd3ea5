"""Estimates a run's time, memory and disk before its first job, and refuses one that cannot fit."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from attention_spectra.core.errors import InputError, notice, without_notices
from attention_spectra.core.hardware import free_bytes, memory_bytes
from attention_spectra.pipeline.console.cost import Cost
from attention_spectra.pipeline.console.costs import Costs
from attention_spectra.pipeline.execute.lookahead import Lookahead
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.resources import model_threads
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan

USABLE_MEMORY = 0.9  # the system needs the rest
LONG_RUN_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Estimate:
    costs: Mapping[AnyJob, Cost]
    cores: int
    cluster: bool
    unknown_models: Collection[str] = ()  # which it leaves out

    @property
    def seconds(self) -> float:
        """On one machine, models run alone and the other jobs side by side. On a cluster all do."""
        others = self._other_costs()

        @cache
        def longest_chain(job: AnyJob) -> float:
            before = [longest_chain(upstream) for upstream in job.inputs if upstream in others]
            return others[job].seconds + max(before, default=0)

        of_models = [cost.seconds for cost in self._model_costs()]
        critical_path = max(map(longest_chain, others), default=0)
        if self.cluster:
            return max(of_models, default=0) + critical_path
        shared_out = sum(cost.seconds for cost in others.values()) / self.cores
        return sum(of_models) + max(critical_path, shared_out)

    @property
    def memory(self) -> float:
        """The peak if the largest jobs run at once. On a cluster, that of the largest job."""
        largest_first = sorted((cost.memory for cost in self._other_costs().values()), reverse=True)
        side_by_side = sum(largest_first[: 1 if self.cluster else self.cores])
        return max([side_by_side, *(cost.memory for cost in self._model_costs())])

    @property
    def disk(self) -> float:
        return sum(cost.disk for cost in self.costs.values())

    def check(self, outdir: Path) -> None:
        """Refuse a run whose largest job exceeds the memory, or whose results exceed the disk."""
        job = max(self.costs, key=lambda job: self.costs[job].memory)
        cost, usable = self.costs[job], USABLE_MEMORY * memory_bytes()
        if not self.cluster and cost.memory > usable:
            raise InputError(
                f"{_describe(job)} would need about {_size(cost.memory)} of memory, and this "
                f"machine can spare {_size(usable)}: lower {cost.grows_with}"
            )
        free = free_bytes(outdir)
        if self.disk > free:
            raise InputError(
                f"config key `outdir`: the results would take about {_size(self.disk)}, and its "
                f"disk has {_size(free)} free; make room, or name a folder on a larger disk"
            )

    def announce(self) -> None:
        cores = "on 1 core" if self.cores == 1 else f"on {self.cores} cores"
        print(
            f"Estimate: about {duration(self.seconds)} {'plus queueing' if self.cluster else cores}"
            f", {_size(self.memory)} of memory and {_size(self.disk)} of disk, downloads aside",
            file=sys.stderr,
        )
        for model in sorted(self.unknown_models):
            notice(f"the estimate leaves out {model}, whose size is not known yet")
        if self.seconds > LONG_RUN_SECONDS:
            job = max(self.costs, key=lambda job: self.costs[job].seconds)
            cost = self.costs[job]
            notice(
                f"this is a long run: {_describe(job)} alone takes about {duration(cost.seconds)}. "
                f"To shorten it, press Ctrl-C and lower {cost.grows_with}"
            )
        if not self.cluster and self.memory > USABLE_MEMORY * memory_bytes():
            notice("jobs that run side by side may exhaust the memory: give fewer --cores")

    def _model_costs(self) -> list[Cost]:
        return [cost for job, cost in self.costs.items() if job.script == "probe"]

    def _other_costs(self) -> dict[AnyJob, Cost]:
        return {job: cost for job, cost in self.costs.items() if job.script != "probe"}


def estimate(
    plan: Plan, jobs: Collection[AnyJob], lookahead: Lookahead, machine: Machine, cores: int | None
) -> Estimate:
    """Estimate the `jobs` that will run, on the `cores` that Snakemake was given."""
    cores = min(cores or 1, os.cpu_count() or 1)
    costs = Costs(plan, lookahead, machine, model_threads(machine, cores))
    with without_notices():
        by_job = {job: costs.of(job) for job in jobs}
    return Estimate(by_job, cores, machine.cluster, costs.unknown_models)


def duration(seconds: float) -> str:
    """A rough time, such as "3 hours" or "15 seconds"."""
    for unit, size in (("years", 365 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(5 * round(seconds / 5), 5)} seconds"


def _size(amount: float) -> str:
    return f"{amount / 1e9:,.1f} GB" if amount >= 1e9 else f"{max(amount / 1e6, 1):.0f} MB"


def _describe(job: AnyJob) -> str:
    return f"the job `{job.rule}`" if job.slug == "pca" else f"the job `{job.rule}` of {job.slug}"

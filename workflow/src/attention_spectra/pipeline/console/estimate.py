"""A run's time, memory and disk: stated before its first job, and refused if they cannot fit."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError, notice, without_notices
from attention_spectra.core.hardware import free_bytes, memory_bytes
from attention_spectra.pipeline.console.costs import Cost, Costs
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.resources import model_threads
from attention_spectra.pipeline.plan.jobs import Job, Plan

USABLE_MEMORY = 0.9  # the system needs the rest
LONG_SECONDS = 6 * 3600


def duration(seconds: float) -> str:
    for unit, size in (("years", 365 * 86400), ("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(5 * round(seconds / 5), 5)} seconds"


def _size(amount: float) -> str:
    return f"{amount / 1e9:,.1f} GB" if amount >= 1e9 else f"{max(amount / 1e6, 1):.0f} MB"


@dataclass(frozen=True)
class Estimate:
    costs: Mapping[Job, Cost]
    cores: int
    cluster: bool
    unknown: Collection[str] = ()  # models that are left out

    def _split(self) -> tuple[dict[Job, Cost], dict[Job, Cost]]:
        """The models' jobs, which on one machine run alone, and the others."""
        models = {job: cost for job, cost in self.costs.items() if job.script == "probe"}
        return models, {job: cost for job, cost in self.costs.items() if job not in models}

    @property
    def seconds(self) -> float:
        models, others = self._split()

        @cache
        def chain(job: Job) -> float:
            return others[job].seconds + max(map(chain, others.keys() & job.inputs), default=0)

        passes, longest = [c.seconds for c in models.values()], max(map(chain, others), default=0)
        if self.cluster:
            return max(passes, default=0) + longest
        return sum(passes) + max(longest, sum(c.seconds for c in others.values()) / self.cores)

    @property
    def memory(self) -> float:
        """If the largest jobs meet. On a cluster, the largest one's."""
        models, others = self._split()
        sizes = sorted((cost.memory for cost in others.values()), reverse=True)
        side_by_side = sum(sizes[: 1 if self.cluster else self.cores])
        return max([side_by_side, *(cost.memory for cost in models.values())])

    @property
    def disk(self) -> float:
        return sum(cost.disk for cost in self.costs.values())

    def _largest(self, amount: str) -> tuple[str, Cost]:
        job, cost = max(self.costs.items(), key=lambda pair: getattr(pair[1], amount))
        return f"the job `{job.stage}` of {job.slug}".removesuffix(" of pca"), cost

    def check(self, outdir: Path) -> None:
        name, cost = self._largest("memory")
        if not self.cluster and cost.memory > USABLE_MEMORY * memory_bytes():
            raise InputError(
                f"{name} would need about {_size(cost.memory)} of memory, and this machine can "
                f"spare {_size(USABLE_MEMORY * memory_bytes())}: lower {cost.settings}"
            )
        if self.disk > (free := free_bytes(outdir)):
            raise InputError(
                f"config key `outdir`: the results would take about {_size(self.disk)}, and its "
                f"disk has {_size(free)} free; make room, or name a folder on a larger disk"
            )

    def announce(self) -> None:
        cores = f"on {self.cores} core{'s' * (self.cores > 1)}"
        print(
            f"Estimate: about {duration(self.seconds)} {'plus queueing' if self.cluster else cores}"
            f", {_size(self.memory)} of memory and {_size(self.disk)} of disk, downloads aside",
            file=sys.stderr,
        )
        for model in sorted(self.unknown):
            notice(f"the estimate leaves out {model}, whose size is not known yet")
        if self.seconds > LONG_SECONDS:
            name, cost = self._largest("seconds")
            notice(
                f"this is a long run: {name} alone takes about {duration(cost.seconds)}. "
                f"To shorten it, press Ctrl-C and lower {cost.settings}"
            )
        if not self.cluster and self.memory > USABLE_MEMORY * memory_bytes():
            notice("jobs that run side by side may exhaust the memory: give fewer --cores")


def estimate(
    plan: Plan,
    machine: Machine,
    jobs: Collection[Job],
    cores: int | None,
    described: Mapping[str, Mapping[str, Any]],
) -> Estimate:
    cores = min(cores or 1, os.cpu_count() or 1)
    costs = Costs(plan, machine, model_threads(machine, cores), described)
    with without_notices():
        return Estimate({job: costs.of(job) for job in jobs}, cores, machine.cluster, costs.unknown)

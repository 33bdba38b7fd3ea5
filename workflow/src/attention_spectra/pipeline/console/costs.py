"""The time, memory and disk that each job is expected to take, for the estimate and the bar.

Seconds are those of one core of an AMD EPYC (Zen 4). The constants were fitted to measured runs,
and docs/reference/benchmarks.md says how far off they are.
"""

from dataclasses import replace
from typing import Any

from attention_spectra.core.speeds import GPU_FLOPS, cpu_flops, streaming_seconds
from attention_spectra.core.store import STORE
from attention_spectra.core.trial_size import TrialSize
from attention_spectra.pipeline.console.cost import (
    PROCESS_BYTES,
    START_SECONDS,
    TORCH_BYTES,
    TORCH_START_SECONDS,
    Cost,
)
from attention_spectra.pipeline.console.simulation_costs import (
    controls_cost,
    pca_cost,
    synthetic_cost,
)
from attention_spectra.pipeline.execute.lookahead import Lookahead
from attention_spectra.pipeline.execute.machine import Machine
from attention_spectra.pipeline.execute.resources import (
    held_bytes,
    pass_bytes,
    pass_flops,
    pooling_bytes,
    record_bytes,
    weight_bytes,
)
from attention_spectra.pipeline.params.findings import FiguresParams, PageParams, TablesParams
from attention_spectra.pipeline.params.graphs import ControlsParams, SyntheticParams, WalksParams
from attention_spectra.pipeline.params.models import ProbeParams
from attention_spectra.pipeline.params.pca import GaussianParams, TableParams
from attention_spectra.pipeline.params.training import CheckpointsParams, TrainParams
from attention_spectra.pipeline.plan.jobs import WALK_RULES, AnyJob, Job, Plan

# Interventions are chosen from the intact records. Until those exist, so many are assumed per walk.
INTERVENTIONS_PER_WALK = 5
TRAINING_STEP_SECONDS = 0.035  # for 4 blocks of width 48
WALK_KEYS = "`walk.length`, `walk.placements` or `walk.windows`"


class Costs:
    def __init__(self, plan: Plan, lookahead: Lookahead, machine: Machine, threads: int) -> None:
        """`threads` are those of a job that runs a language model."""
        self._lookahead, self._machine, self._threads = lookahead, machine, threads
        self._records_jobs = {
            (job.input_from("model").params.identity, job.input_from(*WALK_RULES).name): job
            for job in plan.jobs_of("records")
        }
        self.unknown_models: set[str] = set()  # not described yet, and so left out

    def of(self, job: Job[Any]) -> Cost:
        match job.params:
            case ProbeParams():
                return self._probe(job)
            case WalksParams():
                words = sum(trial.walks * trial.length for trial in self._sizes(job))
                return Cost(START_SECONDS + 2e-6 * words, disk=16 * words, grows_with=WALK_KEYS)
            case ControlsParams():
                cost = controls_cost(self._sizes(job.input_from(*WALK_RULES)))
                return replace(cost, grows_with=WALK_KEYS)
            case SyntheticParams(settings):
                return synthetic_cost(settings, self._sizes(job.input_from(*WALK_RULES)))
            case GaussianParams() | TableParams():
                return pca_cost(job.params)
            case TrainParams(recipe):
                size = recipe.blocks / 4 * max(1, recipe.width / 48) ** 1.5
                seconds = 2 * TORCH_START_SECONDS + TRAINING_STEP_SECONDS * size * recipe.steps
                disk = 250 * recipe.blocks * recipe.width**2
                return Cost(seconds, TORCH_BYTES, disk, grows_with="`training.steps`")
            case CheckpointsParams(placements=placements):  # a user's larger models take longer
                return Cost(2 * TORCH_START_SECONDS + 0.5 * placements, TORCH_BYTES, 2e7)
            case TablesParams(findings):
                return self._tables(job, len(findings))
            case FiguresParams(findings):
                seconds = 2 * START_SECONDS + 1.2 * len(findings)
                return Cost(seconds, 2 * PROCESS_BYTES, 5e5 * len(findings))
            case PageParams(sections):
                figures = sum(len(section.findings) for section in sections)
                return Cost(2 * START_SECONDS + 0.06 * figures, 2 * PROCESS_BYTES, 4e5 * figures)
        return Cost()

    def _sizes(self, walks: AnyJob) -> list[TrialSize]:
        sizes = self._lookahead.trial_sizes(walks)
        return self._guess_interventions(walks) if sizes is None else sizes

    def _guess_interventions(self, walks: AnyJob) -> list[TrialSize]:
        """The trials of a job of intervened walks that cannot be made yet. Otherwise none."""
        standard = [size for job in walks.inputs_from("walks") for size in self._sizes(job)]
        return [
            replace(size, samples=0) for size in standard if size.clean
        ] * INTERVENTIONS_PER_WALK

    def _unread(self, job: Job[ProbeParams]) -> list[TrialSize]:
        identity, trials = job.input_from("model").params.identity, []
        for batch in job.params.batches:
            records = self._records_jobs[identity, batch.walks]
            unread = self._lookahead.unread(records)
            if unread is None:
                unread = self._guess_interventions(records.input_from(*WALK_RULES))
            placements = set(batch.placements)
            trials += [trial for trial in unread if trial.placement in placements]
        return trials

    def _probe(self, job: Job[ProbeParams]) -> Cost:
        idle = Cost(2 * TORCH_START_SECONDS, TORCH_BYTES, threads=self._threads)
        params, model = job.input_from("model").params, self._lookahead.model(job)
        if model is None:
            self.unknown_models.add(params.model)
            return idle
        trials = self._unread(job)
        if not trials:
            return idle
        weights = weight_bytes(model, job.params.dtype, self._machine)
        held = held_bytes(model, job.params, self._machine)
        loading = len(trials) * streaming_seconds(weights) if held < weights else weights / 1e9
        if self._machine.cuda:
            speed, memory = GPU_FLOPS, 3 * TORCH_BYTES
        else:
            speed = cpu_flops(self._threads)
            memory = held + pass_bytes(trials, model, whole_on_cpu=held == weights)
        return replace(
            idle,
            seconds=idle.seconds + loading + pass_flops(trials, model) / speed,
            memory=idle.memory + memory + 1.5 * pooling_bytes(trials, model),
            disk=sum(record_bytes(t, model.blocks, model.hidden_size, model.heads) for t in trials),
            grows_with=f"the model's size, {WALK_KEYS}",
            store=self._lookahead.workspace.cache / STORE / params.identity,
            records=len(trials),
        )

    def _tables(self, job: AnyJob, findings: int) -> Cost:
        seconds, memory = 2 * START_SECONDS + 0.3 * findings, 0.0
        for records in job.inputs_from("records"):
            model = self._lookahead.model(records)
            trials = self._sizes(records.input_from(*WALK_RULES))
            if model and trials:
                size = sum(record_bytes(t, model.blocks, model.hidden_size) for t in trials)
                seconds += size * (3e-8 + 3e-10 * trials[0].words)
                memory = max(memory, size / 2)  # one condition's records at a time
        return Cost(seconds, 2 * PROCESS_BYTES + memory, grows_with=WALK_KEYS)

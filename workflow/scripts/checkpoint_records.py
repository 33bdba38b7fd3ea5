"""Has every checkpoint of one training run read the walks of the training study.

A model's jobs are named by its weights, which do not exist when the run is planned. So this job
plans the usual ones itself, as `study` does, and copies their records into a folder for each step.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from attention_spectra.cli import project_folder
from attention_spectra.core.arrays import stored_files
from attention_spectra.pipeline.execute.fill_store import fill_store
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import Task, Workspace
from attention_spectra.pipeline.params.training import CheckpointsParams
from attention_spectra.pipeline.plan.checkpoints import training_runs
from attention_spectra.pipeline.plan.config import resolve_config
from attention_spectra.pipeline.plan.designs import designed_source
from attention_spectra.pipeline.plan.graph_jobs import RequestedWords, plan_graphs
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.model_jobs import ModelPlanner
from attention_spectra.pipeline.plan.names import name_all
from attention_spectra.pipeline.plan.passes import Passes
from attention_spectra.pipeline.plan.record_jobs import vocabulary_job
from attention_spectra.pipeline.plan.sections import built_in_finding
from attention_spectra.training.recipe import LENGTH, TEST_GRAPH


def main(task: Task[CheckpointsParams]) -> None:
    params, steps = task.params, task.params.models
    for trained in task.folders_from("train"):
        (steps,) = training_runs([str(path) for path in trained.glob("checkpoint-*")]).values()
    settings = {
        "outdir": str(task.workspace.cache.parent),
        "seed": params.seed,
        "device": params.device,
        "probe": {"dtype": params.dtype, "memory": params.memory},
        "walk": {"length": LENGTH},
    }
    plan = Plan(resolve_config(settings, project_folder()), project_folder())
    records = plan_records(plan, steps, params)
    with TemporaryDirectory() as scratch:
        workspace = Workspace(plan.cache, Path(scratch))
        fill_store(Passes(plan), list(records.values()), workspace, task.threads)
        for step, job in records.items():
            (task.output / str(step)).mkdir()
            for file in stored_files([make(job, workspace)]):
                shutil.copy(file, task.output / str(step))
    run = {"loops": params.loops, "is_ours": not params.models, "checkpoints": steps}
    (task.output / "run.json").write_text(json.dumps(run), encoding="utf-8")


def plan_records(plan: Plan, steps: dict[str, int], params: CheckpointsParams) -> dict[int, AnyJob]:
    """The `records` job of each checkpoint, by its step."""
    planner, (graph,) = ModelPlanner(plan), plan_graphs(plan, [TEST_GRAPH])
    finding, records = built_in_finding("training", "learning_curves"), {}
    for name, step in zip(name_all(steps), steps.values(), strict=True):
        model, is_last = planner.plan(name, "auto"), step == max(steps.values())
        words = vocabulary_job(plan, [model], graph, RequestedWords([], []), "walk")
        settings = {"loops": params.loops, "family": params.family, "is_last": is_last}
        source = designed_source(
            plan, finding, model, graph, words, params.placements, settings, full_width=is_last
        )
        records[step] = source.jobs[-1]
    return records

"""Runs a language model on each trial that its store lacks, and stores the records one by one."""

import time
from functools import cache, partial

import torch
from tqdm import tqdm

from attention_spectra.core.arrays import load_all
from attention_spectra.core.digests import check_unchanged
from attention_spectra.core.errors import InputError
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.lanes import in_lanes, one_by_one
from attention_spectra.llm.probe import QUIET_SECONDS
from attention_spectra.llm.trials import TrialRunner
from attention_spectra.pipeline.cache.lookup import look_up
from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.execute.graph_files import load_graph_entry
from attention_spectra.pipeline.execute.task import Task, Workspace
from attention_spectra.pipeline.params.models import ProbeParams
from attention_spectra.pipeline.plan.jobs import AnyJob
from attention_spectra.pipeline.plan.keys import package_versions


def main(task: Task[ProbeParams]) -> None:
    params = task.params
    if task.threads:
        torch.set_num_threads(task.threads)
    model = StoredModel(task.job.input_from("model").params, params.versions, task.workspace)
    source = ModelSource.load(task.folder_from("model"))

    @cache
    def load() -> TrialRunner:
        weights = model.load_weights(source, params.device, params.dtype, params.memory)
        return TrialRunner(weights, model.load_tokenizer(source), params.batch_size)

    def measure(graph: Graph, runner: TrialRunner, key: str, trial: Trial) -> None:
        if model.store.record(key, params.dtype):  # another of a cluster's jobs was quicker
            return
        started = time.perf_counter()
        record = runner.run(graph, trial)
        metadata = {
            "rule": "ablation" if trial.intervention else "probe",
            "model": source.name,
            "seconds": round(time.perf_counter() - started, 2),
            "packages": package_versions(),
            "source": record.source,
        }
        model.check_files()
        model.store.save_record(key, params.dtype, record.save, metadata)

    # Lanes copy a model's modules, and a user's model may have hooks that would not survive that.
    run_all = one_by_one if model.params.in_memory else in_lanes
    for batch in params.batches:
        graph_entry, walks_entry = task.folders_named(batch.graph, batch.walks)
        graph = load_graph_entry(graph_entry)
        trials = [t for t in load_all([walks_entry], Trial) if t.placement in batch.placements]
        lookups = look_up(model.store, source, params.dtype, graph, trials)
        unread = {lookup.key: lookup.trial for lookup in lookups if lookup.record is None}
        if any(trial.edits for trial in unread.values()):
            (walks,) = (job for job in task.job.inputs if job.name == batch.walks)
            unread = with_functions(unread, walks, task.workspace, graph, source)
        if unread:
            finished = run_all(partial(measure, graph), load(), unread)
            for _ in tqdm(finished, source.name, len(unread), unit="trial", delay=QUIET_SECONDS):
                pass


def with_functions(
    trials: dict[str, Trial], walks: AnyJob, workspace: Workspace, graph: Graph, model: ModelSource
) -> dict[str, Trial]:
    """Make these trials again, since their files cannot hold the functions that edit states."""
    from attention_spectra.pipeline.execute.designs import trials_of  # it imports matplotlib

    check_unchanged(walks.user_files)
    folders = {job: workspace.find(job) or job.path for job in walks.inputs}
    remade = {
        trial.key(graph.steps, model): trial for trial in trials_of(walks, folders, workspace)
    }
    if not trials.keys() <= remade.keys():
        raise InputError(
            f"the finding {next(iter(walks.user_files))}: `design` gives other walks or functions "
            "each time that it is called; take all that is random from its `rng`"
        )
    return {key: remade[key] for key in trials}

"""`study`: the random-walk study without Snakemake. It plans the pipeline's jobs and makes them."""

import shutil
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import pandas as pd

from attention_spectra.cli import project_folder
from attention_spectra.core.errors import notice
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import load_finding
from attention_spectra.metrics.measures import gather_measures
from attention_spectra.pipeline.execute.fill_store import fill_store
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.results import StoredSection, StoredSubject, Study
from attention_spectra.pipeline.execute.study_inputs import (
    checked_layer,
    plan_arms,
    plan_graphs,
    plan_models,
    study_config,
)
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.execute.walk_file import fit_config_to_walk_file
from attention_spectra.pipeline.plan.graph_study import GraphStudy, walk_file_jobs
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.model_jobs import notice_absent_folders
from attention_spectra.pipeline.plan.passes import Passes
from attention_spectra.pipeline.plan.sections import Section
from attention_spectra.pipeline.plan.summary import add_claims, add_measures
from attention_spectra.pipeline.plan.user_findings import user_sections


def study(
    models: Any,
    graph: Any,
    *,
    tokenizer: Any = None,
    arms: Mapping[str, Any] | None = None,
    layer: int | None = None,
    **settings: Any,
) -> Study:
    """Run the random-walk study in this process, with its controls, nulls and verdicts.

    Args:
        models: A hub id, `id@revision`, a folder, a pattern such as `run/checkpoint-*`, a loaded
            model, or a pair of a loaded model and its tokenizer; or a list of these; or a dict of
            them by the names that they are to have. A loaded model is left as it was found.
        graph: Whatever `load_graph` takes, or a list of such graphs.
        tokenizer: For loaded models that come without one, a loaded tokenizer. For the others, a
            hub id or a folder.
        arms: Interventions by name, from `ablate_heads` and `edit_states`. Each is a further
            condition, in which the models read their clean walks again.
        layer: The layer at which every condition is scored. By default each placement's is the
            one that is best on the intact model's other placements.
        settings: The config's `seed`, `device`, `prompt` (a dict) and `findings` (your own files),
            and its keys under `walk` and `probe`, such as `length`, `placements` and `full_width`.
            `conditions=["clean"]` leaves out the noisy and shuffled walks, and so two thirds of
            the time. With `outdir`, records are taken from and kept in the pipeline's store there,
            and nothing else is written there. Those of loaded models never are, since nothing says
            how a model in memory has been changed.

    Returns:
        A `Study`, with the same numbers as the pipeline's. The synthetic model is left out.

    Example:
        >>> models = ["openai-community/gpt2", "EleutherAI/pythia-160m"]
        >>> results = study(models, "ring-10", length=500)
        >>> results.claims.query("claim == 'graph-geometry'")["subject"].tolist()
        ['gpt2 on ring-10', 'pythia-160m on ring-10']
        >>> results.plot("comparison").savefig("comparison.pdf")
    """
    scratch = Path(mkdtemp(prefix="attention-spectra-"))
    try:
        results = _run_study(models, graph, tokenizer, arms or {}, layer, settings, scratch)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    weakref.finalize(results, shutil.rmtree, scratch, ignore_errors=True)
    return results


def _run_study(
    models: Any,
    graphs: Any,
    tokenizer: Any,
    arms: Mapping[str, Any],
    layer: int | None,
    settings: dict[str, Any],
    scratch: Path,
) -> Study:
    config = study_config(settings, tokenizer, project_folder())
    outdir = Path(config["outdir"]).expanduser().resolve() if settings.get("outdir") else scratch
    plan = Plan(config | {"outdir": str(outdir)}, project_folder())
    in_memory: dict[str, Any] = {}
    workspace = Workspace(plan.cache, scratch / "entries", in_memory=in_memory)

    planned_graphs = plan_graphs(plan, graphs, settings, in_memory)
    planned_models = plan_models(plan, models, tokenizer, in_memory)
    if settings.get("outdir") and any(model.job.params.in_memory for model in planned_models):
        notice("the records of loaded models are not kept in `outdir`: name a folder for that")
    notice_absent_folders(plan)
    walk_files = walk_file_jobs(plan, planned_graphs)
    fit_config_to_walk_file(plan, list(walk_files.values()), workspace)
    planned_arms = plan_arms(arms, in_memory, has_outdir=bool(settings.get("outdir")))
    if layer is not None:
        layer = checked_layer(layer, [make(model.job, workspace) for model in planned_models])
    graph_study = GraphStudy(plan, planned_models, planned_graphs, walk_files, layer, planned_arms)
    built_in = graph_study.sections
    users = list(user_sections(plan, graph_study, built_in))

    for section in users:
        for file in section.tables.params.finding_files().values():
            load_finding(file)  # so that a fault costs no waiting
    fill_store(Passes(plan), list(plan.jobs_of("records")), workspace)
    sources = dict.fromkeys(source for section in built_in + users for source in section.sources)
    subjects = [
        StoredSubject(asdict(s.params), [make(job, workspace) for job in s.jobs], config["seed"])
        for s in sources
        if s.graph
    ]
    for section in users:  # at once, since their files may be edited later
        make(section.tables, workspace)
    # The other tables are made when they are first asked for, and need no model then.
    without_models = replace(workspace, in_memory={})
    return _results(plan, subjects, built_in + users, without_models, "noise" in settings)


def _results(
    plan: Plan,
    subjects: list[StoredSubject],
    sections: Sequence[Section],
    workspace: Workspace,
    asked_for_noise: bool,
) -> Study:
    def table(name: str) -> pd.DataFrame:
        if name == "measures":
            return gather_measures([make(job, workspace) for job in add_measures(plan, sections)])
        return read_table(make(add_claims(plan, sections), workspace) / "claims.tsv")

    stored_sections = [
        StoredSection(s.title, asdict(s.tables.params), partial(make, s.tables, workspace))
        for s in sections
    ]
    return Study(subjects, stored_sections, table, asked_for_noise)

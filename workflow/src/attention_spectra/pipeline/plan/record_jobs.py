"""Plans the jobs that lead from a model and a graph to records: words, walks, and records.

The random-walk study and the further experiments share them. Equal jobs are one job, so findings
that ask for the same walks also share their records. A *record* is what the model's forward pass
over some walks measured, and a *placement* is one assignment of words to the graph's nodes.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from attention_spectra.core.prompt import Prompt
from attention_spectra.pipeline.params.graphs import WalksParams
from attention_spectra.pipeline.params.models import (
    RecordsParams,
    SharedWordsParams,
    VocabularyParams,
)
from attention_spectra.pipeline.plan.graph_jobs import PlannedGraph, RequestedWords
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, Plan
from attention_spectra.pipeline.plan.measurement_version import measurement_versions
from attention_spectra.pipeline.plan.model_jobs import PlannedModel
from attention_spectra.pipeline.plan.sections import PlannedSource


def shared_words_job(
    plan: Plan, models: Sequence[PlannedModel], graph: PlannedGraph, words: RequestedWords
) -> AnyJob:
    """The job that chooses words for the graph which all these models can read."""
    params = SharedWordsParams(words.listed, Prompt(**plan.config["prompt"]), _versions(plan))
    inputs = [*(model.job for model in models), graph.job, *words.jobs]
    return plan.add("shared_words", graph.name.slug, params, inputs)


def vocabulary_job(
    plan: Plan,
    models: Sequence[PlannedModel],
    graph: PlannedGraph,
    words: RequestedWords,
    group: str,
    shared_words: Sequence[AnyJob] = (),
    spare_lists: int = 0,
) -> AnyJob:
    """The job that settles the words and the length of the walks for these models.

    There are several models only if they are checkpoints of one run, and then they need a job for
    their `shared_words`. `group` is the part of the config with the length: "walk" or "extended".
    """
    params = VocabularyParams(
        words=words.listed,
        prompt=Prompt(**plan.config["prompt"]),
        versions=_versions(plan),
        length=plan.config[group]["length"],
        spare_lists=spare_lists,
        length_key=f"{group}.length",
        labels={model.job.params.identity: model.name.label for model in models},
    )
    inputs = [*(model.job for model in models), graph.job, *words.jobs, *shared_words]
    return plan.add("vocabulary", f"{graph.name.slug}.{models[0].name.slug}", params, inputs)


def standard_walks_job(
    plan: Plan,
    graph: PlannedGraph,
    vocabulary: AnyJob,
    placements: int,
    further_settings: Mapping[str, Any],
    walk_file: Sequence[AnyJob] = (),
) -> Job[WalksParams]:
    """The job that draws a clean, a noisy and a shuffled walk for each placement."""
    settings = {name: plan.config["walk"][name] for name in ("noise", "windows", "window_width")}
    params = WalksParams(placements, {**settings, "seed": plan.config["seed"], **further_settings})
    return plan.add("walks", vocabulary.slug, params, [graph.job, vocabulary, *walk_file])


def records_job(
    plan: Plan, model: PlannedModel, graph: PlannedGraph, walks: AnyJob
) -> Job[RecordsParams]:
    """The job that takes the model's records of these walks from the store.

    It does not depend on the jobs that run the model: `passes.py` plans those that are needed.
    """
    params = RecordsParams(_versions(plan), plan.config["probe"]["dtype"])
    slug = f"{graph.name.slug}.{model.name.slug}"
    return plan.add("records", slug, params, [model.job, graph.job, walks])


def model_source(
    plan: Plan, model: PlannedModel, graph: PlannedGraph, walks: AnyJob
) -> PlannedSource:
    """Bundle the jobs from which a finding loads this model's records of these walks."""
    jobs = [model.job, graph.job, walks, records_job(plan, model, graph, walks)]
    return PlannedSource("models", model.name.label, jobs, graph.name.label)


def _versions(plan: Plan) -> list[str]:
    """The versions of the measurement to accept. `probe.adopt` admits earlier releases' too."""
    return measurement_versions(plan.config["probe"]["adopt"])

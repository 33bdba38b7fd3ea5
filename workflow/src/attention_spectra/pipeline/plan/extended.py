"""Plans the further experiments, which go beyond the two papers. Each is one finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from attention_spectra.graphs.family_names import require_family
from attention_spectra.pipeline.params.graphs import WalksParams
from attention_spectra.pipeline.params.models import (
    AttentionSubstitutions,
    HeadAblations,
    InterventionSet,
    InterventionsParams,
    ModeRemovals,
)
from attention_spectra.pipeline.plan.graph_jobs import (
    PlannedGraph,
    RequestedWords,
    plan_family,
    plan_graphs,
    plan_requested_words,
)
from attention_spectra.pipeline.plan.graph_study import GraphStudy
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.model_jobs import ModelPlanner, PlannedModel
from attention_spectra.pipeline.plan.names import Name, name_all
from attention_spectra.pipeline.plan.record_jobs import (
    model_source,
    records_job,
    standard_walks_job,
    vocabulary_job,
)
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, add_section, title_of

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
WEEK = Name("ring-7", "ring-7", "a ring of weekdays")


def extended_study(plan: Plan, planner: ModelPlanner, study: GraphStudy) -> Iterator[Section]:
    """Yield the experiments' sections. `study` is the random-walk study of the same run."""
    config, seed = plan.config["extended"], plan.config["seed"]
    model = _plan_model(plan, planner, name_all([config["model"]])[0])
    (graph,) = plan_graphs(plan, [config["graph"]])

    def finding(name: str, sources: list[PlannedSource], **settings: Any) -> Section:
        return add_section(
            plan,
            "experiment",
            study="extended",
            title=title_of(sources),
            folder=f"extended/{name}",
            sources=sources,
            findings=[name],
            settings=settings,
        )

    def designed(
        design: str, on: PlannedGraph = graph, words: Sequence[str] = (), **settings: Any
    ) -> PlannedSource:
        """The model on the walks of a function in `graphs/designs.py`."""
        vocabulary = vocabulary_job(plan, [model], on, RequestedWords(list(words), []), "extended")
        params = WalksParams(config["placements"], {"design": design, "seed": seed, **settings})
        slug, inputs = f"{on.name.slug}.{design}", [on.job, vocabulary]
        walks = plan.add("experiment_walks", slug, params, inputs, script="walks")
        return model_source(plan, model, on, walks)

    def pooled(on: PlannedGraph, pairs: bool = False) -> PlannedSource:
        walks, window = config["pooled_walks"], config["window"]
        return designed("pooled", on, walks=walks, window=window, pairs=pairs)

    standard_walks = _standard_walks(plan, model, graph)
    standard = model_source(plan, model, graph, standard_walks)

    def intervened(name: str, interventions: InterventionSet) -> PlannedSource:
        """The standard source, with its clean walks read again under each intervention."""
        params = InterventionsParams(interventions, config["placements"])
        slug, inputs = f"{graph.name.slug}.{name}", standard.jobs
        walks = plan.add("experiment_walks", slug, params, inputs, script="intervened_walks")
        return replace(standard, jobs=[*standard.jobs, records_job(plan, model, graph, walks)])

    shapes = plan_graphs(plan, config["emergence_graphs"])
    are_rings = [_is_ring(shape) for shape in shapes]
    yield finding("emergence", list(map(pooled, shapes, are_rings)), pairs=are_rings)
    sizes = plan_graphs(plan, config["scaling_graphs"])
    yield finding("transition_scaling", [pooled(size) for size in sizes])
    week = designed("reordered", plan_family(plan, WEEK), WEEKDAYS)
    yield finding("semantic_prior", [week], words=WEEKDAYS)

    to_mean = config["ablation"] == "mean"
    ablations = HeadAblations(config["ablated_heads"], config["ablated_shares"], to_mean, seed)
    yield finding("head_ablation", [intervened("heads", ablations)])
    yield finding("ideal_attention", [intervened("attention", AttentionSubstitutions())])
    yield finding("mode_removal", [intervened("modes", ModeRemovals(seed))])

    irregular = plan_graphs(plan, config["irregular_graphs"])
    halves = [designed("second_half", on, walks=config["pooled_walks"]) for on in irregular]
    yield finding("rival_operators", halves)
    yield finding("off_walk", [designed("off_walk")])
    (directed,) = plan_graphs(plan, [config["direction_graph"]])
    yield finding("direction", [designed("one_way", directed)])
    yield finding("filter_response", [standard])
    levels = sorted(set(config["noise_levels"]))
    yield finding("noise_sweep", [designed("noisy", levels=levels)], levels=levels)
    yield finding("model_scaling", list(_every_model(plan, planner, study, graph)))
    yield finding("bridge", [designed("off_walk")], head=plan.config["pca"]["tables"])


def _plan_model(plan: Plan, planner: ModelPlanner, name: Name) -> PlannedModel:
    """`probe.tokenizer` is for the user's own models, and not for these experiments' hub models."""
    is_users = name.typed in plan.config["models"] or Path(name.typed).expanduser().is_dir()
    return planner.plan(name, plan.config["probe"]["tokenizer"] if is_users else "auto")


def _is_ring(graph: PlannedGraph) -> bool:
    return not graph.has_node_names and require_family(graph.name.typed)[0] == "ring"


def _standard_walks(
    plan: Plan, model: PlannedModel, graph: PlannedGraph, group: str = "extended"
) -> AnyJob:
    """The clean, noisy and shuffled walks, with the length and placements of a config `group`."""
    vocabulary = vocabulary_job(plan, [model], graph, _words_of(plan, group), group)
    full_width = group == "walk" and plan.config["probe"]["full_width"]
    settings = {"sampled": 1, "full_width": full_width}
    return standard_walks_job(plan, graph, vocabulary, plan.config[group]["placements"], settings)


def _words_of(plan: Plan, group: str) -> RequestedWords:
    return plan_requested_words(plan) if group == "walk" else RequestedWords([], [])


def _every_model(
    plan: Plan, planner: ModelPlanner, study: GraphStudy, graph: PlannedGraph
) -> Iterator[PlannedSource]:
    """Yield a source for each of the experiments' models and each of the random-walk study's.

    The study's models keep its walks, and so its records. They get the experiments' walks instead
    if the study's are the user's own, or if they also belong here and the lengths differ.
    """
    config = plan.config
    of_experiments = [config["extended"]["model"], *config["extended"]["scaling_models"]]
    studied = {model.name.typed: model for model in study.models}
    studied_graph = next((g for g in study.graphs if g.name.typed == graph.name.typed), None)
    lengths_agree = config["walk"]["length"] == config["extended"]["length"]
    for name in name_all([*of_experiments, *studied]):
        is_studied = name.typed in studied and (lengths_agree or name.typed not in of_experiments)
        model = studied[name.typed] if is_studied else _plan_model(plan, planner, name)
        if not is_studied or config["walk"]["file"] != "none":
            on, walks = graph, _standard_walks(plan, model, graph)
        elif studied_graph:
            on, walks = studied_graph, study.model_walks[model, studied_graph]
        else:
            on, walks = graph, _standard_walks(plan, model, graph, "walk")
        yield replace(model_source(plan, model, on, walks), model=name.label)

"""Plans the further experiments, which go beyond the two papers. Each is one finding."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from attention_spectra.graphs.family_names import require_family
from attention_spectra.pipeline.plan.designs import designed_source
from attention_spectra.pipeline.plan.graph_jobs import (
    PlannedGraph,
    RequestedWords,
    plan_family,
    plan_graphs,
    plan_requested_words,
)
from attention_spectra.pipeline.plan.graph_study import STANDARD_CONDITIONS, GraphStudy
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.model_jobs import ModelPlanner, PlannedModel
from attention_spectra.pipeline.plan.names import Name, name_all
from attention_spectra.pipeline.plan.record_jobs import (
    model_source,
    standard_walks_job,
    vocabulary_job,
)
from attention_spectra.pipeline.plan.sections import (
    PlannedSource,
    Section,
    add_section,
    built_in_finding,
    title_of,
)

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
SPARE_LISTS = 3  # `word_lists` reads this many beside the usual words
WEEK = Name("ring-7", "ring-7", "a ring of weekdays")


def extended_study(plan: Plan, planner: ModelPlanner, study: GraphStudy) -> Iterator[Section]:
    """Yield the experiments' sections. `study` is the random-walk study of the same run."""
    config = plan.config["extended"]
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
        name: str,
        on: PlannedGraph = graph,
        words: Sequence[str] = (),
        intact: PlannedSource | None = None,
        spare_lists: int = 0,
        **settings: Any,
    ) -> PlannedSource:
        """The model on the walks of this finding's design, which is given the `settings`."""
        requested = RequestedWords(list(words), [])
        vocabulary = vocabulary_job(plan, [model], on, requested, "extended", [], spare_lists)
        file, placements = built_in_finding("extended", name), config["placements"]
        return designed_source(plan, file, model, on, vocabulary, placements, settings, intact)

    def pooled(on: PlannedGraph, pairs: bool = False) -> PlannedSource:
        walks, window = config["pooled_walks"], config["window"]
        return designed("emergence", on, walks=walks, window=window, pairs=pairs)

    standard = model_source(plan, model, graph, _standard_walks(plan, model, graph))
    shapes = plan_graphs(plan, config["emergence_graphs"])
    are_rings = [_is_ring(shape) for shape in shapes]
    yield finding("emergence", list(map(pooled, shapes, are_rings)), pairs=are_rings)
    sizes = plan_graphs(plan, config["scaling_graphs"])
    # A finding that has the design of another also shares its jobs.
    yield finding("transition_scaling", [pooled(size) for size in sizes])
    week = designed("semantic_prior", plan_family(plan, WEEK), WEEKDAYS)
    yield finding("semantic_prior", [week], words=WEEKDAYS)

    ablation = {key: config[key] for key in ("ablated_heads", "ablated_shares", "ablation")}
    yield finding("head_ablation", [designed("head_ablation", intact=standard, **ablation)])
    yield finding("ideal_attention", [designed("ideal_attention", intact=standard)])
    yield finding("mode_removal", [designed("mode_removal", intact=standard)])

    irregular = plan_graphs(plan, config["irregular_graphs"])
    halves = [designed("rival_operators", on, walks=config["pooled_walks"]) for on in irregular]
    yield finding("rival_operators", halves)
    yield finding("off_walk", [designed("off_walk")])
    (directed,) = plan_graphs(plan, [config["direction_graph"]])
    yield finding("direction", [designed("direction", directed)])
    yield finding("filter_response", [standard])
    levels = sorted(set(config["noise_levels"]))
    yield finding("noise_sweep", [designed("noise_sweep", levels=levels)], levels=levels)
    yield finding("model_scaling", list(_every_model(plan, planner, study, graph)))
    yield finding("bridge", [designed("off_walk")], head=plan.config["pca"]["tables"])
    lattices = [graph, *plan_graphs(plan, _with_diagonals(graph))]
    sources = [designed("word_lists", on, spare_lists=SPARE_LISTS) for on in lattices]
    yield finding("word_lists", sources)

    # This fit has unknowns for every word, so it gets twice the placements.
    words = vocabulary_job(plan, [model], graph, RequestedWords([], []), "extended")
    file, placements = built_in_finding("extended", "neighbour_code"), 2 * config["placements"]
    source = designed_source(plan, file, model, graph, words, placements, {}, full_width=True)
    yield finding("neighbour_code", [source])


def _plan_model(plan: Plan, planner: ModelPlanner, name: Name) -> PlannedModel:
    """`probe.tokenizer` is for the user's own models, and not for these experiments' hub models."""
    is_users = name.typed in plan.config["models"] or Path(name.typed).expanduser().is_dir()
    return planner.plan(name, plan.config["probe"]["tokenizer"] if is_users else "auto")


def _is_ring(graph: PlannedGraph) -> bool:
    return not graph.has_node_names and require_family(graph.name.typed)[0] == "ring"


def _with_diagonals(graph: PlannedGraph) -> list[str]:
    """The name of the triangular lattice on a grid's nodes, or no name for any other graph."""
    if graph.has_node_names:
        return []
    family, sizes = require_family(graph.name.typed)
    if family != "grid" or min(sizes) < 2:
        return []
    return [f"triangular-{sizes[0]}x{sizes[1]}"]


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
    if the study's are the user's own or lack a condition, or if they also belong here and the
    lengths differ.
    """
    config = plan.config
    of_experiments = [config["extended"]["model"], *config["extended"]["scaling_models"]]
    studied = {model.name.typed: model for model in study.models}
    studied_graph = next((g for g in study.graphs if g.name.typed == graph.name.typed), None)
    lengths_agree = config["walk"]["length"] == config["extended"]["length"]
    has_every_condition = set(config["walk"]["conditions"]) == set(STANDARD_CONDITIONS)
    has_standard_walks = config["walk"]["file"] == "none" and has_every_condition
    for name in name_all([*of_experiments, *studied]):
        is_studied = name.typed in studied and (lengths_agree or name.typed not in of_experiments)
        model = studied[name.typed] if is_studied else _plan_model(plan, planner, name)
        if not (is_studied and has_standard_walks):
            on, walks = graph, _standard_walks(plan, model, graph)
        elif studied_graph:
            on, walks = studied_graph, study.model_walks[model, studied_graph]
        else:
            on, walks = graph, _standard_walks(plan, model, graph, "walk")
        yield replace(model_source(plan, model, on, walks), model=name.label)

"""The plan of the random-walk study."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.names import Named, checkpoints_of, existing_file, name_all
from attention_spectra.pipeline.plan.record_jobs import (
    graph_job,
    is_family,
    model_source,
    named_models,
    standard_walks,
    walks_job,
    word_settings,
)
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, section

OF_ANY_STATES = ["geometry", "energy", "double_convergence"]
OF_A_LANGUAGE_MODEL = [
    *OF_ANY_STATES,
    *("token_scatter", "semantics", "noise_robustness"),
    *("attention_types", "attention_assumptions", "block_budget", "block_theory"),
]
OF_THE_SYNTHETIC_MODEL = [
    *("context_convergence", "layer_convergence", "general_convergence", "component_convergence"),
    *OF_ANY_STATES,
]
# For each kind of subject: its rule, its findings, and the further tables published beside them.
KINDS = {
    "models": ("probe_metrics", OF_A_LANGUAGE_MODEL, ["words.tsv"]),
    "synthetic": ("synthetic_metrics", OF_THE_SYNTHETIC_MODEL, ["constants.tsv"]),
    "activations": ("imported_metrics", OF_ANY_STATES, []),
}
CONDITIONS = ("clean", "noisy", "shuffled")


def graph_study(plan: Plan) -> Iterator[Section]:
    yield from (subjects := list(_subjects(plan)))
    models = [model.typed for model in named_models(plan)]
    for graph in name_all(plan.config["graphs"]):
        own = [s.sources[0] for s in subjects if s.folder.startswith(f"graph/{graph.slug}/")]
        if len(own) > 1:
            steps = [*checkpoints_of(models), *[None] * (len(own) - len(models))]
            title, findings = comparison_of(steps, graph.label)
            place = "graph", title, f"comparison/{graph.slug}"
            files = ["comparison.tex", "scores.tsv"]
            yield section(plan, "compare", *place, own, findings, attachments=files, steps=steps)


def comparison_of(steps: Sequence[object], graph: str) -> tuple[str, list[str]]:
    """Its title and findings, given each subject's training run and step, or None."""
    return f"All subjects on {graph}", ["comparison", *["checkpoints"] * any(steps)]


def _subjects(plan: Plan) -> Iterator[Section]:
    graphs, models = name_all(plan.config["graphs"]), named_models(plan)
    for graph in graphs:
        for model in models:
            walks = standard_walks(plan, model, graph)
            source = model_source(plan, model, graph, walks)
            plan.exports[f"walks/{graph.slug}/{model.slug}"] = ([source.jobs[-1]], ["walks.jsonl"])
            yield _section(plan, graph, model.slug, source, walks)
        yield from _synthetic_model(plan, graph)
    taken = ["synthetic", *(model.slug for model in models)]
    files = name_all(plan.config["activations"], reserved=taken)
    if files and len(graphs) not in (1, len(files)):
        raise InputError(
            "config key `activations`: name one graph in `graphs` for all the files, "
            "or one for each, in the same order"
        )
    layers = plan.config["activations_layer"]
    if layers and not (files and len(layers) in (1, len(files))):
        raise InputError(
            "config key `activations_layer`: it is for the files in `activations`, of which there "
            f"are {len(files)}; name one layer for all, or one for each, in the same order"
        )
    for index, file in enumerate(files):
        layer = layers[index % len(layers)] if layers else None
        yield _imported_states(plan, graphs[index % len(graphs)], file, layer)


def _section(
    plan: Plan, graph: Named, slug: str, source: PlannedSource, walks: Job | None = None
) -> Section:
    """The subject gains the graph's modes and, if it has `walks`, the controls on them."""
    edges, weighting = graph_job(plan, graph), {"weighting": plan.config["walk"]["weighting"]}
    jobs = [edges, plan.job("spectrum", graph.slug, weighting, [edges]), *source.jobs]
    if walks:
        seed = {"seed": plan.config["seed"]}
        jobs.append(plan.job("controls", walks.slug, seed, [edges, walks]))
    # A file's node names mean something to the user; a family's are only the first placement.
    source = replace(source, jobs=[*dict.fromkeys(jobs)], label_nodes=not is_family(graph))
    stage, findings, attached = KINDS[source.kind]
    title, folder = f"{source.model} on {graph.label}", f"graph/{graph.slug}/{slug}"
    return section(
        plan, stage, "graph", title, folder, [source], findings, attachments=attached, measures=True
    )


def _synthetic_model(plan: Plan, graph: Named) -> Iterator[Section]:
    (params, word_list), edges = word_settings(plan), graph_job(plan, graph)
    params["length"] = plan.config["walk"]["length"]
    words = plan.job("plain_vocabulary", graph.slug, params, [edges, *word_list])
    walks = walks_job(plan, graph, graph.slug, words)
    placements = range(plan.config["walk"]["placements"])
    texts = [f"{condition}.{placement}.txt" for condition in CONDITIONS for placement in placements]
    plan.exports[f"walks/{graph.slug}"] = ([walks], texts)
    if not plan.config["synthetic"]:
        return
    settings = {**plan.config["synthetic"], "seed": plan.config["seed"]}
    records = plan.job("synthetic", graph.slug, settings, [edges, walks])
    source = PlannedSource("synthetic", "synthetic model", [walks, records], graph.label)
    yield _section(plan, graph, "synthetic", source, walks)


def _imported_states(plan: Plan, graph: Named, file: Named, layer: int | None) -> Section:
    params, word_list = word_settings(plan)
    params["layer"] = layer
    records = plan.job(
        "imported_states",
        f"{graph.slug}.{file.slug}",
        {**params, **{name: plan.config["walk"][name] for name in ("windows", "window_width")}},
        [graph_job(plan, graph), *word_list],
        files={"file": existing_file("activations", file.typed)},
    )
    source = PlannedSource("activations", f"{file.label} (imported states)", [records], graph.label)
    return _section(plan, graph, file.slug, source)

"""The plan of the experiments beyond the two papers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from attention_spectra.graphs.family_names import require_family
from attention_spectra.pipeline.plan.graph_study import named_models
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.names import Named, name_all
from attention_spectra.pipeline.plan.record_jobs import (
    graph_job,
    is_family,
    model_source,
    records_job,
    standard_walks,
    vocabulary_job,
)
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, section, title_of

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
WEEK = Named("ring-7", "ring-7", "a ring of weekdays")


def extended_study(plan: Plan) -> Iterator[Section]:
    config, seed = plan.config["extended"], plan.config["seed"]
    (model,), (graph,) = name_all([config["model"]]), name_all([config["graph"]])
    (one_way,) = name_all([config["direction_graph"]])
    levels = sorted({*config["noise_levels"]})
    shapes, sizes, irregular = (
        name_all(config[f"{k}_graphs"]) for k in ("emergence", "scaling", "irregular")
    )
    rings = [is_family(shape) and require_family(shape.typed)[0] == "ring" for shape in shapes]

    def read(
        design: str, on: Named = graph, words: Sequence[str] = (), **params: Any
    ) -> PlannedSource:
        """The model on the walks of a function in `graphs.designs`."""
        inputs = [graph_job(plan, on), vocabulary_job(plan, model, on, "extended", list(words))]
        params |= {"design": design, "seed": seed, "placements": config["placements"]}
        walks = plan.job("experiment_walks", f"{on.slug}.{design}", params, inputs, script="walks")
        return model_source(plan, model, on, walks)

    def pooled(on: Named, pairs: bool = False) -> PlannedSource:
        return read(
            "pooled", on, walks=config["pooled_walks"], window=config["window"], pairs=pairs
        )

    def finding(name: str, sources: list[PlannedSource], **settings: Any) -> Section:
        place = title_of(sources), f"extended/{name}"
        return section(plan, "experiment", "extended", *place, sources, [name], **settings)

    def changed(change: str, **params: Any) -> PlannedSource:
        """The clean walks, read again under a function of `pipeline.execute.interventions`."""
        params |= {"change": change, "seed": seed}
        again = records_job(plan, model, graph, walks, params, standard.jobs[-1:])
        return replace(standard, jobs=[*standard.jobs, again])

    walks = standard_walks(plan, model, graph, "extended")
    standard = model_source(plan, model, graph, walks)
    heads = {"counts": config["ablated_heads"], "shares": config["ablated_shares"]}
    halves = [read("second_half", on, walks=config["pooled_walks"]) for on in irregular]

    yield finding("emergence", list(map(pooled, shapes, rings)), pairs=rings)
    yield finding("transition_scaling", list(map(pooled, sizes)))
    yield finding("semantic_prior", [read("reordered", WEEK, WEEKDAYS)], words=WEEKDAYS)
    yield finding(
        "head_ablation", [changed("heads", **heads, to_mean=config["ablation"] == "mean")]
    )
    yield finding("ideal_attention", [changed("attention")])
    yield finding("mode_removal", [changed("modes")])
    yield finding("rival_operators", halves)
    yield finding("off_walk", [read("off_walk")])
    yield finding("direction", [read("one_way", one_way)])
    yield finding("filter_response", [standard])
    yield finding("noise_sweep", [read("noisy", levels=levels)], levels=levels)
    yield finding("model_scaling", list(_all_models(plan, graph)))
    yield finding("bridge", [read("off_walk")], head=plan.config["pca"]["tables"])


def _all_models(plan: Plan, graph: Named) -> Iterator[PlannedSource]:
    """The experiments' own models, and the random-walk study's with that study's records, unless
    those are of the user's own walks. At one length, a model of both has the study's words."""
    own = [plan.config["extended"]["model"], *plan.config["extended"]["scaling_models"]]
    studied = {model.typed: model for model in named_models(plan)}
    alike = plan.config["walk"]["length"] == plan.config["extended"]["length"]
    for named in name_all([*own, *studied]):
        in_study = named.typed in studied and (alike or named.typed not in own)
        model, group = (studied[named.typed], "walk") if in_study else (named, "extended")
        group = group if plan.config["walk"]["file"] == "none" else "extended"
        source = model_source(plan, model, graph, standard_walks(plan, model, graph, group))
        yield replace(source, model=named.label)

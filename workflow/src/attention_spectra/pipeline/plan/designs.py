"""Plans the walks that a finding's `design` asks for, and a model's records of them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from attention_spectra.pipeline.params.findings import DesignParams
from attention_spectra.pipeline.plan.graph_jobs import PlannedGraph
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.model_jobs import PlannedModel
from attention_spectra.pipeline.plan.record_jobs import model_source, records_job
from attention_spectra.pipeline.plan.sections import FindingFile, PlannedSource


def designed_source(
    plan: Plan,
    finding: FindingFile,
    model: PlannedModel,
    graph: PlannedGraph,
    vocabulary: AnyJob,
    placements: int,
    settings: Mapping[str, Any],
    intact: PlannedSource | None = None,
    full_width: bool = False,
) -> PlannedSource:
    """The model's records of the design's conditions, and of the `intact` source that it builds on.

    `settings` are given to the design, together with the seed and the config's windows. With
    `full_width`, the records keep the model's own coordinates.
    """
    config = plan.config
    windows = {key: config["walk"][key] for key in ("windows", "window_width")}
    params = DesignParams(
        placements,
        settings={"seed": config["seed"], **windows, **settings},
        built_in=finding.built_in,
        file=finding.users,
        intact=intact.params if intact else None,
        full_width=full_width or (bool(finding.users) and config["probe"]["full_width"]),
    )
    inputs = [model.job, graph.job, vocabulary, *(intact.jobs if intact else ())]
    slug = f"{graph.name.slug}.{finding.name}"
    walks = plan.add(
        "experiment_walks", slug, params, inputs, script="designed_walks", code=finding.code
    )
    if intact:
        return replace(intact, jobs=[*intact.jobs, walks, records_job(plan, model, graph, walks)])
    return model_source(plan, model, graph, walks)

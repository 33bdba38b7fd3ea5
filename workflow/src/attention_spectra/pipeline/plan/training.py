"""Plans the target `training`: small transformers that are trained on walks, and then measured."""

from collections.abc import Iterator

from attention_spectra.core.errors import InputError
from attention_spectra.core.seeds import derive_seed
from attention_spectra.pipeline.params.training import CheckpointsParams, TrainParams
from attention_spectra.pipeline.plan.checkpoints import expand_patterns, training_runs
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.sections import (
    PlannedSource,
    Section,
    add_section,
    built_in_finding,
)
from attention_spectra.training.recipe import Recipe

FINDINGS = ["learning_curves", "trained_filters"]  # the first has the design of both


def training_study(plan: Plan) -> Section:
    is_users = bool(plan.config["training"]["checkpoints"])
    runs = list(_users_runs(plan) if is_users else _our_runs(plan))
    return add_section(
        plan,
        "training_metrics",
        study="training",
        title="Your training runs" if is_users else "Transformers trained on walks",
        folder="training",
        sources=[PlannedSource("training", run.slug, [run]) for run in runs],
        findings=FINDINGS,
        attachments=["runs.tsv"],
    )


def _our_runs(plan: Plan) -> Iterator[AnyJob]:
    config = plan.config["training"]
    if config["width"] % (2 * config["heads"]):
        raise InputError("config key `training.width`: give a multiple of twice `training.heads`")
    # Steps this small gain nothing from a GPU, so `auto` stands for the CPU.
    device = "cpu" if plan.config["device"] == "auto" else plan.config["device"]
    sizes = {key: config[key] for key in ("family", "steps", "blocks", "width", "heads")}
    for loops in sorted(set(config["loops"])):
        for index in range(config["seeds"]):
            recipe = Recipe(loops, derive_seed(plan.config["seed"], "training", index), **sizes)
            slug = f"loops-{loops:g}.seed-{index}"
            trained = plan.add("train", slug, TrainParams(recipe, device))
            yield _records_job(plan, slug, {}, loops, device, [trained])


def _users_runs(plan: Plan) -> Iterator[AnyJob]:
    models = list(expand_patterns(plan.config["training"]["checkpoints"], "training.checkpoints"))
    runs = training_runs(models)
    if strays := set(models) - {model for run in runs.values() for model in run}:
        raise InputError(
            f"config key `training.checkpoints`: {min(strays)} is not one of several checkpoints "
            "of a run; name them like run/checkpoint-500"
        )
    for index, run in enumerate(runs.values()):
        yield _records_job(plan, f"run-{index}", run, 0, plan.config["device"], [])


def _records_job(
    plan: Plan, slug: str, models: dict[str, int], loops: float, device: str, inputs: list[AnyJob]
) -> AnyJob:
    config, probe = plan.config["training"], plan.config["probe"]
    params = CheckpointsParams(
        models=models,
        loops=loops,
        family=config["family"],
        placements=config["placements"],
        seed=plan.config["seed"],
        dtype=probe["dtype"],
        device=device,
        memory=probe["memory"],
    )
    design = built_in_finding("training", FINDINGS[0])
    return plan.add("checkpoint_records", slug, params, inputs, code=design.code)

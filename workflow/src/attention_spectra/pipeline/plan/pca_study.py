"""Plans the attention-PCA study: heads trained on Gaussian tokens, and on the user's tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.params.pca import (
    ComponentsParams,
    LandscapesParams,
    LimitsParams,
    SweepsParams,
    TableHeadsParams,
    TrainingParams,
    WishartParams,
)
from attention_spectra.pipeline.plan.jobs import AnyJob, Plan
from attention_spectra.pipeline.plan.names import Name, existing_file, name_all
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, add_section

FINDINGS = (
    "landscape",
    "softmax_alignment",
    "linear_risk",
    "linear_landscape",
    "linear_alignment",
    "wishart_landscape",
    "wishart_alignment",
    "oja",
    "concentration",
    "encodings",
    "wasserstein",
    "sweeps",
)
# The step and batch of the authors' scripts. The config's defaults train faster.
AUTHORS_INFINITE, AUTHORS_SAMPLED = {"step": 0.001}, {"step": 0.0001, "batch": 256}
COMPONENT_TABLES = ("components.tsv", "variances.tsv", "projections.tsv")
MAX_NUMBERS = 10**8  # in one tensor of prompts


def pca_study(plan: Plan) -> Iterator[Section]:
    pca = plan.config["pca"]
    _check_sizes(pca)
    # Millions of tiny steps are quicker on a CPU, and a GPU has another random stream.
    device = "cpu" if plan.config["device"] == "auto" else plan.config["device"]
    source = PlannedSource("pca", "Gaussian tokens", _gaussian_jobs(plan, device))
    yield add_section(
        plan,
        "pca_metrics",
        study="pca",
        title=source.model,
        folder="pca",
        sources=[source],
        findings=FINDINGS,
        settings={"infinite": pca["infinite"], "linear": pca["linear"]},
    )
    for table in name_all(plan.config["data"]):
        yield from _table_sections(plan, table, device)


def _gaussian_jobs(plan: Plan, device: str) -> list[AnyJob]:
    """Each job gets only the settings that it uses, so that changing one reruns little."""
    pca = plan.config["pca"]
    draws = plan.config["seed"], pca["runs"], pca["dimension"]
    landscapes = LandscapesParams(
        *draws,
        lam=pca["infinite"]["lam"],
        length=pca["softmax"]["length"],
        linear={key: pca["linear"][key] for key in ("lam", "length")},
        wishart={key: pca["wishart"][key] for key in ("lam", "degrees", "noise", "spike")},
    )
    training = TrainingParams(*draws, device, pca["infinite"], pca["softmax"], pca["linear"])
    as_the_authors = TrainingParams(
        *draws,
        device,
        pca["infinite"] | AUTHORS_INFINITE,
        pca["softmax"] | AUTHORS_SAMPLED,
        pca["linear"] | AUTHORS_SAMPLED | {"other_lengths": [], "check_prompts": 0},
    )
    return [
        plan.add("pca_landscapes", "pca", landscapes),
        plan.add("pca_training", "pca", training),
        plan.add("pca_training", "authors", as_the_authors, script="pca_authors"),
        plan.add("pca_wishart", "pca", WishartParams(*draws, device, pca["wishart"])),
        plan.add("pca_sweeps", "pca", SweepsParams(*draws, device, pca["sweeps"], pca["wishart"])),
        plan.add("pca_limits", "pca", LimitsParams(*draws, device, pca["limits"])),
    ]


def _table_sections(plan: Plan, table: Name, device: str) -> Iterator[Section]:
    """The components have a section of their own, so that their target trains no sampled head."""
    config = plan.config
    file = existing_file("data", table.typed)
    options = {name: config[name] for name in ("columns", "missing", "standardise", "header")}
    heads = TableHeadsParams(file, options, device, config["seed"], config["pca"]["tables"])
    yield add_section(
        plan,
        "pca_metrics",
        study="pca",
        title=table.label,
        folder=f"data/{table.slug}",
        sources=[PlannedSource("data", table.label, [plan.add("pca_table", table.slug, heads)])],
        findings=["data_alignment"],
    )
    components = ComponentsParams(file, options, config["pca"]["tables"]["components"])
    job = plan.add("pca_table", f"{table.slug}.components", components, script="pca_components")
    yield add_section(
        plan,
        "pca_metrics",
        study="pca",
        title=table.label,
        folder=f"data/{table.slug}/components",
        sources=[PlannedSource("components", table.label, [job])],
        findings=["data_components"],
        attachments=COMPONENT_TABLES,
    )


def _check_sizes(pca: Mapping[str, Any]) -> None:
    """Refuse settings that are each allowed, but that together would outgrow memory."""
    softmax, linear, wishart = pca["softmax"], pca["linear"], pca["wishart"]
    sweeps, limits = pca["sweeps"], pca["limits"]
    per_token = pca["runs"] * pca["dimension"]
    per_wishart_token = per_token + pca["runs"] * wishart["degrees"]
    sizes = {
        "softmax": per_token * max(softmax["batch"], AUTHORS_SAMPLED["batch"]) * softmax["length"],
        "linear": per_token * linear["batch"] * max([linear["length"], *linear["other_lengths"]]),
        "wishart": per_wishart_token * wishart["prompts"] * wishart["length"],
        "sweeps": max(
            per_token * sweeps["batch"] * max(sweeps["lengths"]),
            per_wishart_token * wishart["prompts"] * max(sweeps["lengths"]),
            sweeps["dimension_runs"] * max(sweeps["dimensions"]) ** 2,
        ),
        "limits": per_token * max(*limits["lengths"], limits["samples"] * len(limits["lengths"])),
    }
    for key, size in sizes.items():
        if size > MAX_NUMBERS:
            raise InputError(
                f"config key `pca.{key}`: with {pca['runs']} runs it would hold {size:,} numbers "
                f"at once, and the limit is {MAX_NUMBERS:,}; lower `pca.runs` or its sizes"
            )

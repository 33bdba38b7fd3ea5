"""The plan of the attention-PCA study."""

from collections.abc import Iterator, Mapping
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.plan.jobs import Plan
from attention_spectra.pipeline.plan.names import existing_file, name_all
from attention_spectra.pipeline.plan.sections import PlannedSource, Section, section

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
NAMED_TABLES = ("components.tsv", "variances.tsv", "projections.tsv")
MOST_NUMBERS = 10**8  # in one tensor of prompts


def _check_sizes(pca: Mapping[str, Any]) -> None:
    """Settings that are each allowed may together outgrow memory."""
    softmax, linear, wishart, sweeps, limits = (
        pca[key] for key in ("softmax", "linear", "wishart", "sweeps", "limits")
    )
    token = pca["runs"] * pca["dimension"]
    sizes = {
        "softmax": token * softmax["batch"] * softmax["length"],
        "linear": token * linear["batch"] * max([linear["length"], *linear["other_lengths"]]),
        "wishart": (token + pca["runs"] * wishart["degrees"])
        * (wishart["prompts"] * wishart["length"]),
        "sweeps": max(
            token * sweeps["batch"] * max(sweeps["lengths"]),
            sweeps["dimension_runs"] * max(sweeps["dimensions"]) ** 2,
        ),
        "limits": token * max(*limits["lengths"], limits["samples"] * len(limits["lengths"])),
    }
    for key, size in sizes.items():
        if size > MOST_NUMBERS:
            raise InputError(
                f"config key `pca.{key}`: with {pca['runs']} runs it would hold {size:,} numbers "
                f"at once, and the limit is {MOST_NUMBERS:,}; lower `pca.runs` or its sizes"
            )


def pca_study(plan: Plan) -> Iterator[Section]:
    config, pca = plan.config, plan.config["pca"]
    _check_sizes(pca)
    # Millions of tiny steps are quicker on a CPU, and a card has another random stream.
    device = "cpu" if config["device"] == "auto" else config["device"]
    draws = {"seed": config["seed"], "runs": pca["runs"], "dimension": pca["dimension"]}
    landscapes = {
        "draws": draws,
        "lam": pca["infinite"]["lam"],
        "length": pca["softmax"]["length"],
        "linear": {key: pca["linear"][key] for key in ("lam", "length")},
        "wishart": {key: pca["wishart"][key] for key in ("lam", "degrees", "noise", "spike")},
    }
    jobs = [plan.job("pca_landscapes", "pca", landscapes)]
    for stage, keys in {
        "pca_training": ("infinite", "softmax", "linear"),
        "pca_wishart": ("wishart",),
        "pca_sweeps": ("sweeps",),
        "pca_limits": ("limits",),
    }.items():
        own = {key: pca[key] for key in keys}
        jobs.append(plan.job(stage, "pca", {"draws": draws, "device": device, **own}))
    tokens, settings = (
        PlannedSource("pca", "Gaussian tokens", jobs),
        {k: pca[k] for k in ("infinite", "linear")},
    )
    yield section(plan, "pca_metrics", "pca", tokens.model, "pca", [tokens], FINDINGS, **settings)

    for table in name_all(config["data"]):
        params = {"seed": config["seed"], "device": device, "tables": pca["tables"]}
        params["reading"] = {name: config[name] for name in ("columns", "missing", "standardise")}
        files = {"table": existing_file("data", table.typed)}
        rows = PlannedSource(
            "data", table.label, [plan.job("pca_table", table.slug, params, files=files)]
        )
        place = table.label, f"data/{table.slug}"
        yield section(plan, "pca_metrics", "pca", *place, [rows], ["data_alignment"])
        yield _components(plan, *place, params["reading"], files)


def _components(
    plan: Plan, label: str, folder: str, reading: Mapping[str, Any], files: Mapping[str, str]
) -> Section:
    """A section of its own, so that its target trains no sampled head and imports no torch."""
    count = plan.config["pca"]["tables"]["components"]
    params = {"device": "cpu", "reading": reading, "count": count}
    slug = f"{folder.rpartition('/')[2]}.components"
    job = plan.job("pca_table", slug, params, script="pca_components", files=files)
    source = PlannedSource("components", label, [job])  # a kind that no user's finding reads
    place = label, f"{folder}/components"
    return section(
        plan, "pca_metrics", "pca", *place, [source], ["data_components"], attachments=NAMED_TABLES
    )

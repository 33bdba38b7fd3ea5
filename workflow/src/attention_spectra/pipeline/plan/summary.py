"""The jobs that sum a run up, and the command that repeats it."""

import json
import re
import shlex
from collections.abc import Collection, Mapping
from typing import Any

from attention_spectra.pipeline.plan.config import load_defaults
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.sections import Section

SUMMARY_FILES = ["claims.tsv", "claims.tex", "measures.tsv", "provenance.json", "report.html"]
PAGE_FILES = [
    *("errata.md", "glossary.yaml", "templates/parts.html"),
    *(f"templates/page.{kind}" for kind in ("html", "css", "js")),
]
_PLAIN_NAME = re.compile(r"(?!(true|false|nan|inf|infinity)$)[a-z/][\w/.-]*", re.IGNORECASE)


def add_summary(plan: Plan, sections: list[Section]) -> list[Job]:
    """The jobs whose folders hold `SUMMARY_FILES`."""
    tables = [section.tables for section in sections]
    judged = [{"study": s.heading, "subject": s.title, "tables": s.tables.name} for s in sections]
    claims = plan.job("claims", "claims", {"sections": judged}, tables)
    drawings = [section.drawing for section in sections]
    lineage = claims.lineage.union(*(job.lineage for job in drawings))
    edges = {(up.stage, job.stage) for job in lineage for up in job.inputs}
    feeding = {up for up, stage in edges if stage == "records"} - {"records"}
    edges |= {edge for up in feeding for edge in ((up, "probe"), ("probe", "records"))}
    project = plan.scripts.parents[1]
    page = plan.job(
        "page",
        "page",
        {
            "sections": [_shown(section) for section in sections],
            "config": plan.config,
            "arguments": repeat_arguments(
                plan.config, load_defaults(project), {section.study for section in sections}
            ),
            "jobs": _cache_names(lineage),
            "edges": sorted({*edges, ("figures", "page"), ("claims", "page")}),
        },
        [claims, *drawings, *tables],
        code=[f"report/{name}" for name in PAGE_FILES],
        unkeyed={"project": str(project)},
    )
    return [claims, page]


def _shown(section: Section) -> dict[str, Any]:
    return {
        "study": section.heading,
        "subject": section.title,
        "folder": section.folder,
        "findings": section.tables.params["findings"],
        "attachments": section.drawing.params["attachments"],
        "drawing": f"figures/{section.drawing.name}",
        "tables": f"{section.tables.stage}/{section.tables.name}",
        "lineage": _cache_names(section.drawing.lineage),
    }


def _cache_names(jobs: Collection[Job]) -> list[str]:
    return sorted(f"{job.stage}/{job.name}" for job in jobs)


def _changed(config: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _changed(value, defaults.get(key, {})) if isinstance(value, Mapping) else value
        for key, value in config.items()
        if value != defaults.get(key)
    }


def _typed(value: Any) -> str:
    """JSON is YAML, so Snakemake reads it back, and its quotes keep `2024_01` a name."""
    text = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return text
    # Snakemake strips quotes from a value's very ends.
    return value if _PLAIN_NAME.fullmatch(value) else f" {text} "


def repeat_arguments(
    config: Mapping[str, Any], defaults: Mapping[str, Any], studies: Collection[str]
) -> str:
    """Snakemake's arguments, quoted for a shell, that give these studies under this config."""
    both = "graph" in studies and "pca" in studies
    targets = ["all"] if both else [f"{name}_study" for name in ("graph", "pca") if name in studies]
    targets += ["extended"] if "extended" in studies else []
    changed = _changed(config, defaults)
    if config["activations"]:  # these change the default of `models`
        changed["models"] = config["models"]
    settings = [f"{key}={_typed(value)}" for key, value in changed.items()]
    return shlex.join([*targets, *(["--config", *settings] if settings else [])])

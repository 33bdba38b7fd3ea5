"""Plans the jobs that sum a run up: the tables of all measures and verdicts, and the report."""

import json
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from attention_spectra.pipeline.params.findings import (
    ClaimsParams,
    ClaimsSection,
    MeasuresParams,
    PageParams,
    PageSection,
)
from attention_spectra.pipeline.plan.config import load_defaults
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, Plan, with_ancestors
from attention_spectra.pipeline.plan.sections import Section

ON_REQUEST = ("extended", "published", "training")  # the studies that `all` leaves out
SUMMARY_FILES = ["claims.tsv", "claims.tex", "measures.tsv", "provenance.json", "report.html"]
# The files in `report/` that the page is made from, besides the code that its script imports.
PAGE_FILES = [
    *("errata.md", "glossary.yaml", "templates/parts.html"),
    *(f"templates/page.{suffix}" for suffix in ("html", "css", "js")),
]
# Text that Snakemake's --config reads back as the same text, without quotes.
_PLAIN_TEXT = re.compile(r"(?!(true|false|nan|inf|infinity)$)[a-z/][\w/.-]*", re.IGNORECASE)


def summary_files(sections: Sequence[Section]) -> list[str]:
    """What is published in `outdir` itself. Several graphs' comparisons also get a joint table."""
    comparisons = [section for section in sections if "comparison" in section.findings]
    return [*SUMMARY_FILES, "comparison.tex"] if len(comparisons) > 1 else SUMMARY_FILES


def add_measures(plan: Plan, sections: Sequence[Section]) -> list[AnyJob]:
    """A job for the rows of `measures.tsv` of each subject of the random-walk study."""
    in_graph_study = [section for section in sections if section.study == "graph"]
    sources = dict.fromkeys(source for section in in_graph_study for source in section.sources)
    jobs: list[AnyJob] = []
    for source in sources:
        if source.kind == "chosen":  # it has only the conditions that one user's finding wants
            continue
        slug = source.jobs[-1].slug
        params = MeasuresParams(source.params, plan.config["seed"])
        jobs.append(plan.add("measures", slug, params, source.jobs))
    return jobs


def add_claims(plan: Plan, sections: Sequence[Section]) -> Job[ClaimsParams]:
    """The job that gathers `claims.tsv` and `measures.tsv`."""
    judged = [ClaimsSection(s.chapter, s.title, s.tables.name) for s in sections]
    inputs = [*(section.tables for section in sections), *add_measures(plan, sections)]
    return plan.add(
        "claims", "claims", ClaimsParams(judged, plan.config["figures"]["columns"]), inputs
    )


def add_page(plan: Plan, sections: Sequence[Section], claims: AnyJob) -> Job[PageParams]:
    """The job that writes the report, `provenance.json` and `claims.tex`."""
    drawings = [section.drawing for section in sections]
    ancestors = with_ancestors([claims, *drawings])
    studies = {section.study for section in sections}
    params = PageParams(
        sections=[_page_section(section) for section in sections],
        config=plan.config,
        arguments=repeat_arguments(plan.config, load_defaults(plan.project), studies),
        jobs=_entry_names(ancestors),
        edges=_edges_between_rules(ancestors),
        project=str(plan.project),
    )
    inputs = [claims, *drawings, *(section.tables for section in sections)]
    return plan.add("page", "page", params, inputs, code=[f"report/{name}" for name in PAGE_FILES])


def repeat_arguments(
    config: Mapping[str, Any], defaults: Mapping[str, Any], studies: Collection[str]
) -> str:
    """Snakemake's arguments, quoted for a shell, that give these studies under this config."""
    if "graph" in studies and "pca" in studies:
        arguments = ["all"]
    else:
        arguments = [f"{name}_study" for name in ("graph", "pca") if name in studies]
    arguments += [study for study in ON_REQUEST if study in studies]
    changed = _changed_settings(config, defaults)
    if config["activations"]:  # these change the default of `models`
        changed["models"] = config["models"]
    if changed:
        arguments += ["--config", *(f"{key}={_as_argument(changed[key])}" for key in changed)]
    return shlex.join(arguments)


def _page_section(section: Section) -> PageSection:
    return PageSection(
        study=section.chapter,
        subject=section.title,
        folder=section.folder,
        findings=section.tables.params.findings,
        attachments=section.drawing.params.attachments,
        drawing=f"figures/{section.drawing.name}",
        tables=f"{section.tables.rule}/{section.tables.name}",
        lineage=_entry_names(with_ancestors([section.drawing], follow_other_models=False)),
    )


def _entry_names(jobs: Collection[AnyJob]) -> list[str]:
    return sorted(f"{job.rule}/{job.name}" for job in jobs)


def _edges_between_rules(jobs: Collection[AnyJob]) -> list[tuple[str, str]]:
    """Which rule feeds which, for the report's diagram."""
    edges = {(upstream.rule, job.rule) for job in jobs for upstream in job.inputs}
    edges.discard(("records", "experiment_walks"))  # interventions would close a cycle
    # The probe is no job's input, but it reads what `records` reads and comes before that.
    for rule in [first for first, second in edges if second == "records"]:
        edges |= {(rule, "probe"), ("probe", "records")}
    return sorted(edges | {("figures", "page"), ("claims", "page")})


def _changed_settings(config: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    changed: dict[str, Any] = {}
    for key, value in config.items():
        if value == defaults.get(key):
            continue
        is_group = isinstance(value, Mapping)
        changed[key] = _changed_settings(value, defaults.get(key, {})) if is_group else value
    return changed


def _as_argument(value: Any) -> str:
    """Write a value as JSON, which Snakemake reads as YAML. The quotes keep `2024_01` a name."""
    text = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return text
    # Snakemake strips quotes from a value's very ends, so spaces go around them.
    return value if _PLAIN_TEXT.fullmatch(value) else f" {text} "

"""From a config and the requested targets to everything that the rules need to know."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.plan.config import resolve_config
from attention_spectra.plan.extended import add_extended_study
from attention_spectra.plan.graph import add_graph_study
from attention_spectra.plan.jobs import Plan, Section
from attention_spectra.plan.pca import add_pca_study
from attention_spectra.plan.publications import Publication
from attention_spectra.plan.summary import SUMMARY_FILES, add_summary

STUDY_TARGETS = {
    "all": ("graph", "pca"),
    "verify": ("graph", "pca"),
    "graph_study": ("graph",),
    "pca_study": ("pca",),
    "extended": ("extended",),
}


@dataclass(frozen=True)
class Run:
    plan: Plan
    sections: dict[Section, Publication]
    exports: list[Publication]
    reported: list[Section]
    summary: Publication

    @property
    def publications(self) -> list[Publication]:
        return [*self.sections.values(), *self.exports, self.summary]

    def study(self, *names: str) -> list[Publication]:
        """What a study's target asks for."""
        own = [copy for section, copy in self.sections.items() if section.study in names]
        return [*own, *(self.exports if "graph" in names else []), self.summary]


def plan_run(
    given: Mapping[str, Any],
    project: Path,
    targets: Collection[str] = (),
    config_files: Sequence[Path] = (),
) -> Run:
    config = resolve_config(given, project, config_files)
    config["outdir"] = _checked_outdir(config["outdir"])
    plan = Plan(config, project / "workflow" / "scripts")
    add_graph_study(plan)
    add_pca_study(plan)
    add_extended_study(plan)
    sections = {
        section: Publication(
            plan.outdir, f"figures/{section.folder}", [section.drawing], section.files
        )
        for section in plan.sections
    }
    exports = [Publication(plan.outdir, name, *export) for name, export in plan.exports.items()]
    reported = _reported_sections(plan, targets)
    markers = tuple(copy.marker.name for copy in [*sections.values(), *exports])
    summary = Publication(plan.outdir, "", add_summary(plan, reported), SUMMARY_FILES, markers)
    return Run(plan, sections, exports, reported, summary)


def _checked_outdir(typed: str) -> str:
    outdir = Path(typed).expanduser()
    if {"{", "}"} & set(typed):
        raise InputError(
            f"config key `outdir`: Snakemake reads braces as wildcards; rename {typed}"
        )
    if any(path.is_file() for path in (outdir, *outdir.parents)):
        raise InputError(f"config key `outdir`: a file is in the way of {typed}; name a folder")
    return str(outdir)


def _reported_sections(plan: Plan, targets: Collection[str]) -> list[Section]:
    """The report covers the studies asked for, and whatever else this config has in the cache."""
    asked = {
        study
        for name, studies in STUDY_TARGETS.items()
        for study in studies
        # Another workflow may import the rules under a prefix.
        if any(target == name or target.endswith(f"_{name}") for target in targets)
    } or set(STUDY_TARGETS["all"])
    return [
        section
        for section in plan.sections
        if section.study in asked or all(job.path.exists() for job in section.tables)
    ]

"""From a config and the requested targets to everything that the rules need to know."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.cache.publications import Publication
from attention_spectra.pipeline.execute.check_files import graph_of
from attention_spectra.pipeline.plan.config import resolve_config
from attention_spectra.pipeline.plan.extended import extended_study
from attention_spectra.pipeline.plan.graph_study import graph_study
from attention_spectra.pipeline.plan.jobs import Job, Plan
from attention_spectra.pipeline.plan.names import name_all
from attention_spectra.pipeline.plan.passes import Passes
from attention_spectra.pipeline.plan.pca_study import pca_study
from attention_spectra.pipeline.plan.record_jobs import graph_job
from attention_spectra.pipeline.plan.sections import (
    Section,
    built_in_findings,
    did_you_mean,
    own_sections,
)
from attention_spectra.pipeline.plan.summary import SUMMARY_FILES, add_summary
from attention_spectra.pipeline.plan.walk_file import sizes_in_file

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
    passes: Passes

    @property
    def publications(self) -> list[Publication]:
        return [*self.sections.values(), *self.exports, self.summary]

    @property
    def plain_walks(self) -> list[Publication]:
        """The exports that need no model."""
        return [copy for copy in self.exports if copy.sources[0].stage != "records"]

    @property
    def findings(self) -> list[str]:
        return list(dict.fromkeys(name for section in self.sections for name in section.findings))

    def asked_by(self, target: str) -> list[Publication]:
        """What the target of a study or a finding publishes."""
        copies = [self.sections[section] for section in _sections_for(target, self.sections)]
        exports = self.exports if target.endswith(("all", "graph_study")) else []
        return [*copies, *exports, self.summary]

    def check_targets(self, targets: Collection[str], rules: Sequence[str]) -> None:
        for name in set(targets) - set(rules):
            if name == "quick":
                raise InputError(
                    "write `./run quick`, before any option; with plain Snakemake, write "
                    "`graph_study --configfile config/quick.yaml`"
                )
            if name in built_in_findings():
                raise InputError(
                    f"the target `{name}` has no subject: name some `data`, `graphs` or `models`, "
                    "or leave `synthetic` on"
                )
            if re.fullmatch(r"[\w-]+", name) and not Path(name).exists():
                known = [
                    *STUDY_TARGETS,
                    "quick",
                    "export_walks",
                    "record",
                    "prune",
                    "prune_records",
                    *self.findings,
                ]
                raise InputError(f"there is no target `{name}`: {did_you_mean(name, known)}")

    def with_passes(self, jobs: Collection[Job]) -> set[Job]:
        """These jobs, and the passes of models that they wait for."""
        reading = (job for job in jobs if job.stage == "records")
        return {*jobs, *(own for job in reading for own in self.passes.before(job))}

    def check_finding_names(self, rules: Collection[str]) -> None:
        for section in self.sections:
            if section.heading == "own" and section.findings[0] in rules:
                file = section.tables.params["file"]
                raise InputError(f"the finding {file} is named like one of the rules: rename it")

    def names_in_use(self) -> set[str]:
        """Jobs as `stage/job`, and publications. Each choice of studies has its own summary."""
        studies = ("graph_study", "pca_study", "extended")
        choices = [chosen for size in (1, 2, 3) for chosen in combinations(studies, size)]
        plans = [plan_run(self.plan.config, self.plan.scripts.parents[1], c).plan for c in choices]
        jobs = {f"{stage}/{name}" for plan in plans for stage, name in plan.jobs}
        return jobs | {f"publish/{copy.name}" for copy in self.publications}

    def wanted(self, target: str) -> list[Publication]:
        """What a target needs. Another workflow's own targets are not known here."""
        if _sections_for(target, self.sections):
            copies = self.asked_by(target)
        elif target == "export_walks":
            copies = self.plain_walks
        else:
            path = Path(target).resolve()
            copies = [c for c in self.publications if path in map(Path.resolve, c.paths)]
        if self.summary in copies or target == "record":
            return [*copies, *(self.sections[section] for section in self.reported), self.summary]
        return copies

    def pending(self, targets: Collection[str]) -> set[Job]:
        """The jobs that these targets will run, the passes of models aside."""
        copies = [copy for target in targets or ["all"] for copy in self.wanted(target)]
        paths = {Path(target).resolve() for target in targets if "cache" in target}
        queue = [job for job in self.plan.jobs.values() if paths and job.path.resolve() in paths]
        queue += [job for copy in copies if not copy.is_done for job in copy.sources]
        reached = {job for copy in copies for source in copy.sources for job in source.lineage}
        queue += [job for job in reached if job.path.exists()]  # which may be damaged
        pending = set()
        while queue:
            if not (job := queue.pop()).is_done and job not in pending:
                pending.add(job)
                queue += job.inputs
        return pending


def plan_run(
    given: Mapping[str, Any],
    project: Path,
    targets: Collection[str] = (),
    config_files: Sequence[Path] = (),
) -> Run:
    config = resolve_config(given, project, config_files)
    config["outdir"] = _checked_outdir(config["outdir"])
    plan = Plan(config, project / "workflow" / "scripts")
    graphs = (graph_of(graph_job(plan, graph).params) for graph in name_all(config["graphs"]))
    config["walk"] |= sizes_in_file(config["walk"], graphs)
    planned = [*graph_study(plan), *pca_study(plan)]
    sources = [source for section in planned for source in section.sources]
    planned += [*extended_study(plan), *own_sections(plan, sources)]
    sections = {
        s: Publication(plan.outdir, f"figures/{s.folder}", [s.drawing], s.files) for s in planned
    }
    exports = [Publication(plan.outdir, name, *export) for name, export in plan.exports.items()]
    reported = _reported_sections(planned, targets)
    markers = tuple(copy.marker.name for copy in [*sections.values(), *exports])
    summary = Publication(plan.outdir, "", add_summary(plan, reported), SUMMARY_FILES, markers)
    return Run(plan, sections, exports, reported, summary, Passes(plan))


def _checked_outdir(typed: str) -> str:
    outdir = Path(typed).expanduser()
    if {"{", "}"} & set(typed):
        raise InputError(
            f"config key `outdir`: Snakemake reads braces as wildcards; rename {typed}"
        )
    if any(path.is_file() for path in (outdir, *outdir.parents)):
        raise InputError(f"config key `outdir`: a file is in the way of {typed}; name a folder")
    return str(outdir)


def _sections_for(target: str, sections: Collection[Section]) -> list[Section]:
    """A study's name or a finding's. Another workflow may import the rules under a prefix."""
    names = [*STUDY_TARGETS, *(name for section in sections for name in section.findings)]
    name = max((n for n in names if f"_{target}".endswith(f"_{n}")), key=len, default="")
    return [s for s in sections if s.study in STUDY_TARGETS.get(name, ()) or name in s.findings]


def _reported_sections(sections: Sequence[Section], targets: Collection[str]) -> list[Section]:
    """The report covers what was asked for, and whatever else this config has in the cache."""
    asked = [section for target in targets for section in _sections_for(target, sections)]
    asked = asked or _sections_for("all", sections)
    return [section for section in sections if section in asked or section.tables.path.exists()]

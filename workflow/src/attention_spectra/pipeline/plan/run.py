"""`plan_run`: from a config and the command's targets to all that Snakemake's rules need."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.cache.publications import Publication
from attention_spectra.pipeline.execute.walk_file import fit_config_to_walk_file
from attention_spectra.pipeline.params.findings import PageParams
from attention_spectra.pipeline.plan.checkpoints import expand_patterns, in_training_order
from attention_spectra.pipeline.plan.config import resolve_config
from attention_spectra.pipeline.plan.extended import extended_study
from attention_spectra.pipeline.plan.graph_jobs import plan_graphs
from attention_spectra.pipeline.plan.graph_study import GraphStudy, walk_file_jobs
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, Plan, with_ancestors
from attention_spectra.pipeline.plan.model_jobs import ModelPlanner
from attention_spectra.pipeline.plan.names import name_all
from attention_spectra.pipeline.plan.passes import Passes
from attention_spectra.pipeline.plan.pca_study import pca_study
from attention_spectra.pipeline.plan.published import published_study
from attention_spectra.pipeline.plan.sections import Section
from attention_spectra.pipeline.plan.summary import ON_REQUEST, add_claims, add_page, summary_files
from attention_spectra.pipeline.plan.targets import (
    check_panels,
    reported_sections,
    sections_for,
    study_or_finding_named,
)
from attention_spectra.pipeline.plan.training import training_study
from attention_spectra.pipeline.plan.user_findings import user_sections


@dataclass(frozen=True)
class Run:
    """A plan, and its *publications*: the copies from the cache to the paths that users know."""

    plan: Plan
    passes: Passes
    sections: dict[Section, Publication]
    exports: list[Publication]  # the walks as text
    reported: list[Section]  # those that the summary covers
    claims: AnyJob
    page: Job[PageParams]
    summary: Publication

    @property
    def publications(self) -> list[Publication]:
        return [*self.sections.values(), *self.exports, self.summary]

    @property
    def plain_walks(self) -> list[Publication]:
        """The exports that need no model."""
        return [export for export in self.exports if export.sources[0].rule != "records"]

    @cached_property
    def input_files(self) -> list[str]:
        """The user's files that any job reads."""
        return sorted({file for job in self.plan.jobs.values() for file in job.user_files})

    def asked_by(self, target: str) -> list[Publication]:
        """What the target of a study or a finding publishes."""
        publications = [self.sections[section] for section in sections_for(target, self.sections)]
        if study_or_finding_named(target, self.sections) in ("all", "graph_study"):
            publications += self.exports
        return [*publications, self.summary]

    def compared_by(self, targets: Collection[str]) -> dict[str, Path]:
        """The `scores.tsv` of each comparison that a target names, by the comparison's title."""
        names = {study_or_finding_named(target, self.sections) for target in targets}
        return {
            section.title: self.plan.outdir / publication.folder / "scores.tsv"
            for section, publication in self.sections.items()
            if "comparison" in section.findings and names.intersection(section.findings)
        }

    def needed_by(self, targets: Collection[str]) -> list[Publication]:
        """What any targets need. Those of a workflow that imports ours are not known here."""
        needed = []
        for target in targets or ["all"]:
            if sections_for(target, self.sections):
                needed += self.asked_by(target)
            elif target == "export_walks":
                needed += self.plain_walks
            elif target == "record":
                needed.append(self.summary)
            else:
                path = Path(target).resolve()
                needed += [p for p in self.publications if path in map(Path.resolve, p.paths)]
        if self.summary in needed:
            needed += [self.sections[section] for section in self.reported]
        return list(dict.fromkeys(needed))

    def pending(self, targets: Collection[str], forced: Collection[AnyJob] = ()) -> list[AnyJob]:
        """The jobs that will run, each after its inputs. The jobs of `passes` are left out."""
        outdated = [p for p in self.needed_by(targets) if not p.was_done]
        queue = [*forced, *(job for publication in outdated for job in publication.sources)]
        entries = {Path(target).resolve() for target in targets if "cache" in target}
        if entries:
            queue += [job for job in self.plan.jobs.values() if job.path.resolve() in entries]
        pending = set()
        while queue:
            job = queue.pop()
            if job not in pending and not job.was_done:
                pending.add(job)
                queue += job.inputs
        planned_in_order = with_ancestors(list(self.plan.jobs.values()))
        return [job for job in planned_in_order if job in pending]

    def names_in_use(self) -> set[str]:
        """Every job as `rule/name`, and every publication as `publish/name`."""
        studies = ("graph_study", "pca_study", *ON_REQUEST)
        sizes = range(1, len(studies) + 1)
        # Each choice of studies has a summary of its own.
        for choice in (choice for size in sizes for choice in combinations(studies, size)):
            reported = reported_sections(list(self.sections), choice)
            add_page(self.plan, reported, add_claims(self.plan, reported))
        jobs = {f"{rule}/{name}" for rule, name in self.plan.jobs}
        return jobs | {f"publish/{publication.name}" for publication in self.publications}


def plan_run(
    settings: Mapping[str, Any],
    project: Path,
    targets: Collection[str] = (),
    config_files: Sequence[Path] = (),
) -> Run:
    """Plan every study for the user's `settings`. The `targets` decide what the report covers."""
    config = resolve_config(settings, project, config_files)
    config["outdir"] = _checked_outdir(config["outdir"])
    plan = Plan(config, project)
    planner = ModelPlanner(plan)
    typed_models = in_training_order(list(expand_patterns(config["models"])))
    models = [
        planner.plan(name, config["probe"]["tokenizer"])
        for name in name_all(typed_models, reserved=["synthetic"])
    ]
    graphs = plan_graphs(plan, config["graphs"])
    walk_files = walk_file_jobs(plan, graphs)
    fit_config_to_walk_file(plan, list(walk_files.values()))
    graph_study = GraphStudy(plan, models, graphs, walk_files)

    of_the_papers = [*graph_study.sections, *pca_study(plan)]
    sections = [
        *of_the_papers,
        *extended_study(plan, planner, graph_study),
        *published_study(plan),
        training_study(plan),
        *user_sections(plan, graph_study, of_the_papers),
    ]
    check_panels(config["figures"]["panels"], sections)
    reported = reported_sections(sections, targets)
    claims = add_claims(plan, reported)
    page = add_page(plan, reported, claims)

    outdir = plan.outdir
    figures = {
        s: Publication(outdir, f"figures/{s.folder}", [s.drawing], s.files) for s in sections
    }
    exports = [Publication(outdir, e.folder, [e.job], e.files) for e in graph_study.exports]
    markers = tuple(publication.marker.name for publication in [*figures.values(), *exports])
    summary = Publication(
        outdir, "", [claims, page], summary_files(reported), current_markers=markers
    )
    return Run(plan, Passes(plan), figures, exports, reported, claims, page, summary)


def _checked_outdir(typed: str) -> str:
    outdir = Path(typed).expanduser()
    if "{" in typed or "}" in typed:
        raise InputError(
            f"config key `outdir`: Snakemake reads braces as wildcards; rename {typed}"
        )
    if any(path.is_file() for path in (outdir, *outdir.parents)):
        raise InputError(f"config key `outdir`: a file is in the way of {typed}; name a folder")
    return str(outdir)

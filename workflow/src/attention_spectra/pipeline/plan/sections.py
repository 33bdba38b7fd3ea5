"""A *section* is some findings about some subjects, such as ten figures about a model on a graph.

Each section is two jobs: one writes the findings' tables and verdicts, and one draws the figures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.params.findings import FiguresParams, SourceParams, TablesParams
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, Plan
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.names import did_you_mean

IMAGES = ("pdf", "png")
FIGURE_FORMATS = (*IMAGES, "tsv")
USER_FINDINGS = "own"  # the part of the report that shows them


@dataclass(frozen=True, eq=False)
class PlannedSource:
    """The jobs that hold what is known of one subject. A finding is given it as a `Source`."""

    kind: str  # what a user's finding names as READS to be given it, such as "models"
    model: str
    jobs: Sequence[AnyJob]
    graph: str = ""  # empty in the PCA study
    label_nodes: bool = False
    layer: int | None = None
    arms: Sequence[str] = ()

    @property
    def params(self) -> SourceParams:
        names = [job.name for job in self.jobs]
        return SourceParams(
            self.model, self.graph, self.label_nodes, names, self.layer, [*self.arms]
        )


@dataclass(frozen=True)
class FindingFile:
    """Where a finding is: in the library, or in a file of the user's."""

    name: str
    built_in: str | None = None
    users: str | None = None

    @property
    def code(self) -> list[str]:
        """The library files that it rests on. A user's file may import any."""
        if self.built_in:
            return [self.built_in]
        return sorted(str(file.relative_to(LIBRARY)) for file in LIBRARY.rglob("*.py"))


@dataclass(frozen=True, eq=False)
class Section:
    study: str  # such as "graph" or "extended": the target that it belongs to
    title: str
    folder: str  # where its files are published, under `figures/`
    sources: Sequence[PlannedSource]
    tables: Job[TablesParams]
    drawing: Job[FiguresParams]
    on_request: bool = False  # whether only a finding's name asks for it, and not its study's
    borrows_findings: bool = (
        False  # whether they are another study's, whose names do not ask for it
    )

    @property
    def findings(self) -> list[str]:
        return list(self.tables.params.findings)

    @property
    def chapter(self) -> str:
        """The part of the report that shows it."""
        return USER_FINDINGS if self.tables.params.file else self.study

    @property
    def files(self) -> list[str]:
        """The names of the files that it publishes."""
        figures = [f"{name}.{suffix}" for name in self.findings for suffix in FIGURE_FORMATS]
        panels = [f"{panel}.{suffix}" for panel in self.drawing.params.panels for suffix in IMAGES]
        return figures + panels + self.drawing.params.attachments


@cache
def built_in_findings(study: str = "*") -> list[str]:
    return sorted(file.stem for file in LIBRARY.glob(f"findings/{study}/[!_]*.py"))


def add_section(
    plan: Plan,
    rule: str,
    *,
    study: str,
    title: str,
    folder: str,
    sources: Sequence[PlannedSource],
    findings: Sequence[str],
    attachments: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    user_file: str | None = None,
) -> Section:
    """Add a section's two jobs to the plan.

    Each of the `findings` is a file in `findings/<study>/`, unless it is the `user_file`.
    `attachments` are those of their further tables that are published beside the figures.
    `settings` are given to each finding's `measure`, together with the seed.
    """
    if user_file:
        located = [FindingFile(name, users=user_file) for name in findings]
    else:
        located = [built_in_finding(study, name) for name in findings]
    files = {finding.name: finding.built_in for finding in located}
    code = [file for finding in located for file in finding.code]
    slug = folder.replace("/", ".")
    tables_params = TablesParams(
        files,
        user_file,
        sources=[source.params for source in sources],
        settings={"seed": plan.config["seed"], **(settings or {})},
    )
    inputs = [job for source in sources for job in source.jobs]
    tables = plan.add(rule, slug, tables_params, inputs, script="tables", code=code)
    look = plan.config["figures"]
    panels = [panel for panel in look["panels"] if panel.rpartition(".")[0] in findings]
    figures_params = FiguresParams(
        files, user_file, title, list(attachments), look["width"], look["headings"], panels
    )
    drawing = plan.add("figures", slug, figures_params, [tables], code=code)
    return Section(study, title, folder, sources, tables, drawing)


def title_of(sources: Sequence[PlannedSource]) -> str:
    """A title such as "gpt2 on ring-10" or "3 models"."""
    models = {source.model for source in sources}
    graphs = {source.graph for source in sources}
    title = sources[0].model if len(models) == 1 else f"{len(models)} models"
    if len(graphs) == 1 and sources[0].graph:
        return f"{title} on {sources[0].graph}"
    return title


def built_in_finding(study: str, finding: str) -> FindingFile:
    known = built_in_findings(study)
    if finding not in known:
        raise InputError(f"the plan names the finding `{finding}`: {did_you_mean(finding, known)}")
    return FindingFile(finding, built_in=f"findings/{study}/{finding}.py")

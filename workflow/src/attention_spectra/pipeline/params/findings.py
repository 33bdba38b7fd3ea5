"""The parameters of the jobs that turn records into tables, figures, verdicts and the report.

`load_run` reads some of them back from `job.json`, also for runs of earlier releases, so the names
of these fields are part of the stored format.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attention_spectra.core.local_modules import with_local_modules
from attention_spectra.pipeline.params.fields import UNKEYED, Params
from attention_spectra.pipeline.params.graphs import WalksParams
from attention_spectra.pipeline.plan.keys import LIBRARY


@dataclass(frozen=True)
class SourceParams:
    """One subject of a finding, such as a model on a graph."""

    model: str
    graph: str
    label_nodes: bool  # whether figures show the names of the nodes
    jobs: list[str]  # the names of the input jobs that hold its results
    layer: int | None  # to be scored, if the user has fixed one
    arms: list[str]  # the names of further conditions on the clean walks


@dataclass(frozen=True)
class FindingsParams(Params):
    findings: dict[str, str | None]  # each one's file in the library, or None for the user's
    file: str | None = field(metadata=UNKEYED)  # the user's finding

    def finding_files(self) -> dict[str, Path]:
        return {
            name: LIBRARY / built_in if built_in else Path(self.file or "")
            for name, built_in in self.findings.items()
        }

    def user_files(self) -> list[str]:
        return _with_its_modules(self.file)


@dataclass(frozen=True)
class DesignParams(WalksParams):
    """The walks of a finding's design."""

    built_in: str | None  # the finding's file in the library
    file: str | None = field(metadata=UNKEYED)  # or the user's
    intact: SourceParams | None  # the standard walks and records that the design builds on
    full_width: bool

    @property
    def finding_file(self) -> Path:
        return LIBRARY / self.built_in if self.built_in else Path(self.file or "")

    def user_files(self) -> list[str]:
        return _with_its_modules(self.file)


@dataclass(frozen=True)
class ArmsParams(WalksParams):
    key: str  # under which `Workspace.in_memory` has the interventions, by name


@dataclass(frozen=True)
class TablesParams(FindingsParams):
    sources: list[SourceParams]
    settings: dict[str, Any]  # what each finding's `measure` is given


@dataclass(frozen=True)
class FiguresParams(FindingsParams):
    subject: str  # the heading of the figures
    attachments: list[str]  # further tables, to be published beside them
    width: float | str
    headings: bool
    panels: list[str]  # to be saved by themselves too, such as "geometry.c"


@dataclass(frozen=True)
class MeasuresParams(Params):
    source: SourceParams
    seed: int


@dataclass(frozen=True)
class ClaimsSection:
    study: str  # the part of the report
    subject: str
    tables: str  # the name of the input job that has the verdicts


@dataclass(frozen=True)
class ClaimsParams(Params):
    sections: list[ClaimsSection]
    columns: list[str]  # of `comparison.tex`


@dataclass(frozen=True)
class PageSection:
    """A section of the report. Its jobs are named `rule/job`, which is their path in the cache."""

    study: str  # the part of the report
    subject: str
    folder: str  # where its figures are published, under `figures/`
    findings: dict[str, str | None]
    attachments: list[str]
    drawing: str
    tables: str
    lineage: list[str]  # the jobs that its figures rest on


@dataclass(frozen=True)
class PageParams(Params):
    sections: list[PageSection]
    config: dict[str, Any]
    arguments: str  # the command line that repeats the run
    jobs: list[str]  # all that the report rests on
    edges: list[tuple[str, str]]  # which rule feeds which
    project: str = field(metadata=UNKEYED)


def _with_its_modules(finding: str | None) -> list[str]:
    return [str(file) for file in with_local_modules(Path(finding))] if finding else []

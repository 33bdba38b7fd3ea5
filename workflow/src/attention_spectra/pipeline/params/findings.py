"""The parameters of the jobs that turn records into tables, figures, verdicts and the report.

`load_run` reads some of them back from `job.json`, also for runs of earlier releases, so the names
of these fields are part of the stored format.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attention_spectra.pipeline.params.fields import UNKEYED, Params
from attention_spectra.pipeline.plan.keys import LIBRARY


@dataclass(frozen=True)
class SourceParams:
    """One subject of a finding, such as a model on a graph."""

    model: str
    graph: str
    label_nodes: bool  # whether figures show the names of the nodes
    jobs: list[str]  # the names of the input jobs that hold its results


@dataclass(frozen=True)
class FindingsParams(Params):
    findings: dict[str, str | None]  # each one's file in the library, or None for the user's
    file: str | None = field(metadata=UNKEYED)  # the user's finding

    def finding_files(self) -> dict[str, Path]:
        return {
            name: LIBRARY / built_in if built_in else Path(self.file or "")
            for name, built_in in self.findings.items()
        }


@dataclass(frozen=True)
class TablesParams(FindingsParams):
    sources: list[SourceParams]
    settings: dict[str, Any]  # what each finding's `measure` is given


@dataclass(frozen=True)
class FiguresParams(FindingsParams):
    subject: str  # the heading of the figures
    attachments: list[str]  # further tables, to be published beside them
    width: float | str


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

"""Jobs, addressed by content: a result's path names everything that it depends on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attention_spectra.plan.keys import LIBRARY, code_digest, content_digest, digest

FIGURE_FORMATS = ("pdf", "png", "tsv")


@dataclass(frozen=True, eq=False)
class Job:
    """One run of the rule and script named `stage`. It fills the folder `path`."""

    stage: str
    name: str
    path: Path
    params: dict[str, Any]
    inputs: dict[str, list["Job"]]

    def lineage(self) -> set["Job"]:
        """This job and all that it depends on."""
        return {self}.union(*(job.lineage() for jobs in self.inputs.values() for job in jobs))


@dataclass(frozen=True, eq=False)
class Section:
    """The figures and claims about one subject, such as one model on one graph."""

    study: str  # graph, pca or extended: the package of its figures and of its claims
    subject: str
    folder: str  # under `figures/`
    tables: list[Job]
    drawing: Job
    figures: list[str]
    claims: list[str]
    attachments: list[str]  # further files of `tables` that are published beside the figures

    @property
    def files(self) -> list[str]:
        drawn = [f"{name}.{suffix}" for name in self.figures for suffix in FIGURE_FORMATS]
        return drawn + self.attachments


@dataclass
class Plan:
    """Every job that a config could need. Snakemake runs those that a target does need."""

    config: dict[str, Any]
    scripts: Path
    jobs: dict[tuple[str, str], Job] = field(default_factory=dict)
    sections: list[Section] = field(default_factory=list)
    exports: dict[str, tuple[list[Job], list[str]]] = field(default_factory=dict)  # by folder

    @property
    def outdir(self) -> Path:
        return Path(self.config["outdir"])

    def job(
        self,
        stage: str,
        slug: str,
        params: Mapping[str, Any] | None = None,
        inputs: Mapping[str, Job | Sequence[Job]] | None = None,
        *,
        files: Mapping[str, str] | None = None,
        code: Sequence[str] = (),
        unkeyed: Mapping[str, Any] | None = None,
    ) -> Job:
        """Add a job, or find the same one added before.

        Its key covers `params`, its inputs' keys, the content of the users' `files`, its script
        with the modules imported, and `code`: library files that it opens by name. The script
        finds `files` and `unkeyed`, settings that cannot change the result, among its params.
        """
        params, files = dict(params or {}), dict(files or {})
        upstream = {k: [v] if isinstance(v, Job) else list(v) for k, v in (inputs or {}).items()}
        sources = (self.scripts / f"{stage}.py", *(LIBRARY / name for name in code))
        key = digest(
            [
                params,
                {name: [job.name for job in jobs] for name, jobs in upstream.items()},
                {name: content_digest(Path(path)) for name, path in files.items()},
                code_digest(sources),
            ]
        )
        name = f"{slug}-{key}"
        path = self.outdir / "cache" / stage / name
        job = Job(stage, name, path, {**params, **files, **(unkeyed or {})}, upstream)
        return self.jobs.setdefault((stage, name), job)

    def section(
        self,
        study: str,
        subject: str,
        folder: str,
        tables: Sequence[Job],
        figures: Sequence[str],
        claims: Sequence[str] = (),
        attachments: Sequence[str] = (),
    ) -> None:
        """Draw, judge and publish what `tables` hold.

        The figure `name` is `figures.<study>.<name>.draw` applied to `figures/<name>.tsv`. The
        claim `some-id` is `claims.<study>.some_id` applied to `evidence/some-id.tsv`.
        """
        drawing = self.job(
            "figures",
            folder.replace("/", "."),
            {"study": study, "figures": list(figures), "attachments": list(attachments)},
            {"tables": tables},
            code=[f"figures/{study}/{name}.py" for name in figures],
        )
        self.sections.append(
            Section(
                study, subject, folder, [*tables], drawing, [*figures], [*claims], [*attachments]
            )
        )

    def stage(self, stage: str) -> Iterator[Job]:
        return (job for job in self.jobs.values() if job.stage == stage)

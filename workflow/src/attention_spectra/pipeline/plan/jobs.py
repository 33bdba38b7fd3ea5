"""Jobs, addressed by content: a result's path names everything that it depends on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from attention_spectra.core.digests import content_digest, digest
from attention_spectra.core.entries import is_whole
from attention_spectra.pipeline.plan.keys import LIBRARY, code_digest


@dataclass(frozen=True, eq=False)
class Job:
    """One run of the rule `stage`. It fills the folder `path`. The rule names its inputs."""

    stage: str
    name: str
    path: Path
    script: str
    params: dict[str, Any]
    inputs: list["Job"]
    origin: dict[str, Any]  # the code and users' files in its key, which must stay as they were

    @property
    def slug(self) -> str:
        return self.name.rpartition("-")[0]

    @cached_property
    def lineage(self) -> set["Job"]:
        """This job and all that it depends on."""
        return {self}.union(*(job.lineage for job in self.inputs))

    @cached_property
    def is_done(self) -> bool:
        """When the run started."""
        return is_whole(self.path)

    def made_by(self, *stages: str) -> list["Job"]:
        return [job for job in self.inputs if job.stage in stages]

    @property
    def settings(self) -> dict[str, Any]:
        """Its params, and those of the jobs that lead from a graph to its walks, by their role."""
        return self.params | {
            role: job.settings
            for job in (*self.inputs, *(up for job in self.inputs for up in job.inputs))
            if (role := ROLES.get(job.stage))
        }


ROLES = {
    **dict.fromkeys(("family_graph", "file_graph"), "graph"),
    **dict.fromkeys(("walks", "experiment_walks"), "walks"),
    **{stage: stage for stage in ("word_list", "vocabulary")},
}


@dataclass
class Plan:
    """Every job that a config could need. Snakemake runs those that a target does need."""

    config: dict[str, Any]
    scripts: Path
    jobs: dict[tuple[str, str], Job] = field(default_factory=dict)
    exports: dict[str, tuple[list[Job], list[str]]] = field(default_factory=dict)  # by folder

    @property
    def outdir(self) -> Path:
        return Path(self.config["outdir"])

    @property
    def cache(self) -> Path:
        return self.outdir / "cache"

    @cached_property
    def digest_of(self) -> Callable[[Path], str]:
        """Each of the users' files is read once, so that all its jobs agree on its content."""
        return cache(content_digest)

    def job(
        self,
        stage: str,
        slug: str,
        params: Mapping[str, Any] | None = None,
        inputs: Sequence[Job] = (),
        *,
        script: str | None = None,
        files: Mapping[str, str] | None = None,
        code: Sequence[str] = (),
        unkeyed: Mapping[str, Any] | None = None,
    ) -> Job:
        """Add a job, or find the same one added before.

        Its key covers `params`, its inputs' keys, the content of the users' `files`, its script
        with the modules imported, and `code`: library files that it opens by name. The script is
        named after the stage unless `script` is given. It finds `files` and `unkeyed`, settings
        that cannot change the result, among its params.
        """
        params, files, script = dict(params or {}), dict(files or {}), script or stage
        upstream = list(dict.fromkeys(inputs))
        scripts = (self.scripts / f"{name}.py" for name in (script, "adapter"))
        sources = (*scripts, *(LIBRARY / name for name in code))
        contents = {name: self.digest_of(Path(path)) for name, path in files.items()}
        key = digest([params, [job.name for job in upstream], contents, code_digest(sources)])
        origin = {
            "sources": [str(source) for source in sources],
            "code": code_digest(sources),
            "files": {files[name]: content for name, content in contents.items()},
        }
        name, given = f"{slug}-{key}", {**params, **files, **(unkeyed or {})}
        job = Job(stage, name, self.cache / stage / name, script, given, upstream, origin)
        return self.jobs.setdefault((stage, name), job)

    def stage(self, stage: str) -> Iterator[Job]:
        return (job for job in self.jobs.values() if job.stage == stage)

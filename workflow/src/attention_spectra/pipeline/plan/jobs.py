"""`Job` and `Plan`: the steps of a run, each named by a hash of all that its result depends on.

A job's result is one folder, its *entry* in the cache. Since the folder's name includes the hash,
an entry that exists is up to date, and a changed setting or edited file simply gives another name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from attention_spectra.core.digests import content_digest, digest
from attention_spectra.core.entries import is_complete
from attention_spectra.pipeline.params.fields import Params
from attention_spectra.pipeline.plan.keys import LIBRARY, code_digest

# Rules whose entries have the same form, and so can stand in for one another as inputs.
GRAPH_RULES = ("family_graph", "file_graph")
VOCABULARY_RULES = ("vocabulary", "plain_vocabulary")
WALK_RULES = ("walks", "experiment_walks")

P = TypeVar("P", bound=Params, covariant=True)
SomeParams = TypeVar("SomeParams", bound=Params)


@dataclass(frozen=True, eq=False)
class Job(Generic[P]):
    """One run of a script. Its paths are strings, so that any Python can unpickle it."""

    rule: str  # the Snakemake rule that schedules it
    name: str  # a readable slug, a dash, and its key
    cache: str
    params: P
    inputs: Sequence["Job[Params]"]
    code_files: tuple[str, ...]  # its script, then any library files that this opens by name
    code_digest: str
    user_files: dict[str, str]  # the hash of each input file when the run was planned, by its path

    @property
    def path(self) -> Path:
        return Path(self.cache, self.rule, self.name)

    @property
    def slug(self) -> str:
        return self.name.rpartition("-")[0]

    @property
    def script(self) -> str:
        return Path(self.code_files[0]).stem

    @cached_property
    def was_done(self) -> bool:
        """Whether the job's entry was complete when this was first asked, at the run's start."""
        return is_complete(self.path)

    def inputs_from(self, *rules: str) -> list["Job[Any]"]:
        return [job for job in self.inputs if job.rule in rules]

    def input_from(self, *rules: str) -> "Job[Any]":
        """The one input that any of these rules makes."""
        (job,) = self.inputs_from(*rules)
        return job

    def without_ancestors(self, generations: int = 2) -> "Job[P]":
        """A copy that is small enough to send to a script. It knows its inputs, and theirs."""
        if generations == 0:
            return replace(self, inputs=())
        return replace(self, inputs=[job.without_ancestors(generations - 1) for job in self.inputs])


AnyJob = Job[Params]


def with_ancestors(jobs: Sequence[AnyJob], follow_other_models: bool = True) -> list[AnyJob]:
    """These jobs and all that they depend on, each after its inputs.

    A model's words depend on every model that it is compared with. Without `follow_other_models`,
    those are left out, so that listing each model's ancestors takes linear time in all.
    """
    ordered: dict[AnyJob, None] = {}

    def visit(job: AnyJob) -> None:
        if job in ordered:
            return
        if follow_other_models or job.rule not in ("shared_words", "vocabulary"):
            inputs = job.inputs
        else:
            inputs = job.inputs_from("shared_words", "word_list")
        for upstream in inputs:
            visit(upstream)
        ordered[job] = None

    for job in jobs:
        visit(job)
    return list(ordered)


@dataclass
class Plan:
    """Every job that a config could need. Snakemake runs those that its targets do need."""

    config: dict[str, Any]
    project: Path  # the folder of the Snakefile
    jobs: dict[tuple[str, str], AnyJob] = field(default_factory=dict)  # by rule and name
    _file_digests: dict[str, str] = field(default_factory=dict)

    @property
    def outdir(self) -> Path:
        return Path(self.config["outdir"])

    @property
    def cache(self) -> Path:
        return self.outdir / "cache"

    def add(
        self,
        rule: str,
        slug: str,
        params: SomeParams,
        inputs: Sequence[AnyJob] = (),
        *,
        script: str | None = None,
        code: Sequence[str] = (),
    ) -> Job[SomeParams]:
        """Add a job, or return the equal one that was added before.

        The job's key covers its `params`, its inputs' keys, the content of the user's files that
        the params name, and its code: the script, what that imports, and the library files
        listed in `code`. The script is named after the rule, unless `script` is given.
        """
        inputs = list(dict.fromkeys(inputs))
        script_file = self.project / "workflow" / "scripts" / f"{script or rule}.py"
        code_files = (str(script_file), *(str(LIBRARY / name) for name in code))
        code_hash = code_digest(code_files)
        user_files = {file: self._file_digest(file) for file in params.user_files()}
        input_names = [job.name for job in inputs]
        key = digest([params.keyed(), input_names, list(user_files.values()), code_hash])
        name = f"{slug}-{key}"
        job = Job(rule, name, str(self.cache), params, inputs, code_files, code_hash, user_files)
        return self.jobs.setdefault((rule, name), job)  # type: ignore[return-value]

    def jobs_of(self, rule: str) -> Iterator[Job[Any]]:
        return (job for job in self.jobs.values() if job.rule == rule)

    def _file_digest(self, file: str) -> str:
        """Hash each file once, so that all the jobs that read it agree on its content."""
        if file not in self._file_digests:
            self._file_digests[file] = content_digest(Path(file))
        return self._file_digests[file]

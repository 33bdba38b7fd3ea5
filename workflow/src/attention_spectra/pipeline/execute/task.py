"""What a job's script is given: a `Task` with its parameters, its inputs and a folder to fill.

Each script in `workflow/scripts/` has a function `main(task)`. Snakemake and `make` call the same.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from attention_spectra.core.entries import is_complete
from attention_spectra.pipeline.plan.jobs import AnyJob, Job, P


class NeedsModelFiles(Exception):
    """A job must import PyTorch or open a model, and its workspace does not allow that."""


@dataclass(frozen=True)
class Workspace:
    """Where jobs find and leave their entries, and what they may do on the way.

    Complete entries of the `cache` are always used. New ones go there too, or into `scratch` if
    there is one, as in a dry run.
    """

    cache: Path
    scratch: Path | None = None
    writes_store: bool = True  # whether descriptions, words and records of models are kept
    opens_models: bool = True  # False in the process that reads the Snakefile, to keep it light
    in_memory: Mapping[str, Any] = field(default_factory=dict)  # the objects given to `study`

    def find(self, job: AnyJob) -> Path | None:
        """The folder of the job's complete entry, or None if it has not been made."""
        for root in filter(None, (self.scratch, self.cache)):
            if is_complete(root / job.rule / job.name):
                return root / job.rule / job.name
        return None

    def new_entry(self, job: AnyJob) -> Path:
        return (self.scratch or self.cache) / job.rule / job.name


@dataclass(frozen=True)
class Task(Generic[P]):
    job: Job[P]
    folders: Mapping[AnyJob, Path]  # the entry of each of the job's inputs
    output: Path
    workspace: Workspace
    threads: int | None  # None leaves the libraries' settings as they are
    metadata: dict[str, Any]  # what the script adds here is saved in the entry's `job.json`

    @property
    def params(self) -> P:
        return self.job.params

    def folders_from(self, *rules: str) -> list[Path]:
        """The entries of the inputs that these rules made."""
        return [self.folders[job] for job in self.job.inputs_from(*rules)]

    def folder_from(self, *rules: str) -> Path:
        """The entry of the one input that any of these rules made."""
        return self.folders[self.job.input_from(*rules)]

    def folders_named(self, *names: str) -> list[Path]:
        """The entries of the inputs that have these names."""
        by_name = {job.name: folder for job, folder in self.folders.items()}
        return [by_name[name] for name in names]

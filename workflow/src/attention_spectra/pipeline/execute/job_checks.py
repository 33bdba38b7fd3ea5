"""The early check of each kind of job: see `early_checks.py`.

A run with nothing to do must start quickly, so libraries are imported only when a check needs them.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from attention_spectra.core.entries import read_metadata
from attention_spectra.core.errors import InputError, collected_notices, is_disk_full, notice
from attention_spectra.pipeline.execute.lookahead import is_huge
from attention_spectra.pipeline.execute.make import make
from attention_spectra.pipeline.execute.task import NeedsModelFiles, Workspace
from attention_spectra.pipeline.params.findings import TablesParams
from attention_spectra.pipeline.params.graphs import (
    ImportedStatesParams,
    SpectrumParams,
    SyntheticParams,
    WalksParams,
)
from attention_spectra.pipeline.params.pca import TableParams
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES, VOCABULARY_RULES, WALK_RULES, AnyJob

if TYPE_CHECKING:
    from attention_spectra.graphs.graph import Graph

CHEAP_RULES = (*GRAPH_RULES, "word_list", "walk_file", "model", "shared_words", *VOCABULARY_RULES)


class JobChecks:
    """Checks jobs one by one, and gathers what the user is to be told."""

    def __init__(self, workspace: Workspace, dry_run: bool) -> None:
        self._workspace, self._dry_run = workspace, dry_run
        self.deferred: list[AnyJob] = []  # the jobs that could not be checked without PyTorch
        self._read: dict[str, str] = {}  # what each of the user's files holds
        self._notices: list[str] = []
        self._notices_of_later_jobs: list[str] = []  # those jobs give them again when they run

    def check(self, job: AnyJob) -> None:
        # A design that builds on the intact records has to wait for the model.
        is_walks = job.rule in WALK_RULES and not job.inputs_from("records")
        is_download = job.rule == "download" and not self._dry_run
        is_made = job.rule in CHEAP_RULES or is_walks or is_download
        with collected_notices(show=False) as notices:
            try:
                self.note_read(job, self._make(job) if is_made else self._inspect(job))
            except NeedsModelFiles:
                self.deferred.append(job)
            except Exception as error:
                # Any other error, such as a library that this host lacks, is left to the job.
                if isinstance(error, InputError) or is_disk_full(error):
                    raise
            finally:
                (self._notices if is_made else self._notices_of_later_jobs).extend(notices)

    def note_read(self, job: AnyJob, content: str | None) -> None:
        if content:
            self._read |= dict.fromkeys(job.user_files, content)

    def read_lines(self) -> list[str]:
        return [f"Read {file}: {content}" for file, content in self._read.items()]

    def notices(self, refused: bool) -> list[str]:
        no_job_will_run = refused or self._dry_run
        later = self._notices_of_later_jobs if no_job_will_run else []
        return list(dict.fromkeys([*self._notices, *later]))

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Print what was read and noticed when the block ends, also if it ends in a refusal."""
        refused = True
        try:
            yield
            refused = False
        finally:
            for line in self.read_lines():
                print(line, file=sys.stderr)
            for message in self.notices(refused):
                notice(message)

    def _make(self, job: AnyJob) -> str | None:
        """Make a cheap job, and return what it says that it has read."""
        if isinstance(job.params, WalksParams) and is_huge(job, self._workspace):
            return None
        return read_metadata(make(job, self._workspace)).get("read")

    def _inspect(self, job: AnyJob) -> str | None:
        """Check an expensive job without running it, and return what its file holds."""
        match job.params:
            case TableParams(file, options) if file not in self._read:
                from attention_spectra.readers.samples import describe_samples, read_samples

                return describe_samples(read_samples(file, **options))
            case ImportedStatesParams() as params:
                return self._inspect_states(job, params)
            case TablesParams(file=str(file)):
                from attention_spectra.findings.form import load_finding

                load_finding(Path(file))
            case SyntheticParams(settings):
                from attention_spectra.synthetic.settings import check_study

                check_study(settings, len(self._graph(job).words))
            case SpectrumParams(weighting="perron"):  # which not every graph allows
                from attention_spectra.graphs.spectra import spectrum

                spectrum(self._graph(job), "perron")
        return None

    def _inspect_states(self, job: AnyJob, params: ImportedStatesParams) -> str:
        from attention_spectra.pipeline.execute.graph_files import load_words
        from attention_spectra.readers.activations import read_states
        from attention_spectra.readers.named_arrays import needs_torch

        if needs_torch(params.file) and not self._workspace.opens_models:
            raise NeedsModelFiles
        word_lists = [make(words, self._workspace) for words in job.inputs_from("word_list")]
        words = params.words or load_words(word_lists)
        return read_states(params.file, self._graph(job), words, params.layer).description

    def _graph(self, job: AnyJob) -> "Graph":
        from attention_spectra.pipeline.execute.graph_files import load_graph_entry

        return load_graph_entry(make(job.input_from(*GRAPH_RULES), self._workspace))

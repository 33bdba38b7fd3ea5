"""Takes one model's records of some walks from the store, where `probe` has put them."""

import shutil
from dataclasses import asdict
from pathlib import Path

from attention_spectra.core.arrays import load_all
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.model_source import ModelSource
from attention_spectra.core.store import StoredRecord
from attention_spectra.core.transcript import write_transcript
from attention_spectra.core.trial import Trial
from attention_spectra.llm.models.precision import auto_chose_wrongly, checkpoint_dtype
from attention_spectra.pipeline.cache.lookup import look_up
from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.execute.graph_files import input_graph
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.models import RecordsParams
from attention_spectra.pipeline.plan.jobs import WALK_RULES


def main(task: Task[RecordsParams]) -> None:
    params = task.params
    model = StoredModel(task.job.input_from("model").params, params.versions, task.workspace)
    source = ModelSource.load(task.folder_from("model"))
    trials = load_all(task.folders_from(*WALK_RULES), Trial)
    records = []
    for lookup in look_up(model.store, source, params.dtype, input_graph(task), trials):
        if lookup.record is None:
            raise InputError(
                f"{model.store.folder} has lost records since the run started: start it again"
            )
        link_or_copy(lookup.record.file, task.output / lookup.trial.file_name)
        records.append(lookup.record)
    task.metadata["passes"] = [
        {key: record.metadata[key] for key in ("rule", "seconds", "packages", "source")}
        for record in records
    ]
    if task.job.inputs_from("walks"):
        write_transcript(task.output)
    notice_precisions(source, records, params.dtype)


def link_or_copy(original: Path, copy: Path) -> None:
    try:
        copy.hardlink_to(original)
    except OSError:  # not every file system has links
        shutil.copyfile(original, copy)


def notice_precisions(source: ModelSource, records: list[StoredRecord], dtype: str) -> None:
    """Tell of records in another precision than the setting `dtype` would give today."""
    if dtype != "auto":
        return
    for setting, used in sorted({(record.dtype_setting, record.dtype_used) for record in records}):
        if setting != "auto":
            notice(f"{source.name}: records that were measured with probe.dtype={setting} are used")
        elif auto_chose_wrongly(asdict(source), setting, used):
            stored = checkpoint_dtype(asdict(source))
            notice(
                f"{source.name}: an earlier release measured these records in bfloat16, which can "
                f"spoil a model that is stored in {stored}; set probe.dtype={stored} to measure "
                "them afresh"
            )

"""Downloads whatever a model needs from the hub, so that its job can run without a network."""

from attention_spectra.core.model_source import ModelSource
from attention_spectra.llm.models import hub
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.fields import Params


def main(task: Task[Params]) -> None:
    source = ModelSource.load(task.folder_from("model"))
    if source.commit:
        hub.download_weights(source.name, source.commit)
    if source.base_commit:
        hub.download_weights(source.base, source.base_commit)
    if source.tokenizer_commit:
        hub.tokenizer_folder(source.tokenizer, source.tokenizer_commit, source.tokenizer_files)

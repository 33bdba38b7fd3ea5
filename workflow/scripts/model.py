"""Describes a language model, and pins one on the hub to a commit."""

from attention_spectra.pipeline.cache.models import StoredModel
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.models import ModelParams


def main(task: Task[ModelParams]) -> None:
    StoredModel(task.params, versions=[], workspace=task.workspace).describe().save(task.output)

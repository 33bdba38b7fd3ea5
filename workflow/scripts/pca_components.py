"""Finds the principal components of the user's table with one attention head after another."""

from attention_spectra.pca.named_components import named_components
from attention_spectra.pca.results import save_results
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.pca import ComponentsParams
from attention_spectra.readers.samples import describe_samples, read_samples


def main(task: Task[ComponentsParams]) -> None:
    table = read_samples(task.params.file, **task.params.options)
    task.metadata["read"] = describe_samples(table)
    save_results(task.output, components=named_components(table, task.params.count))

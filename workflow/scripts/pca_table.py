"""Trains attention heads on prompts that are drawn from the rows of the user's table."""

from attention_spectra.pca.results import save_results
from attention_spectra.pca.table_heads import train_on_table
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import TableHeadsParams
from attention_spectra.readers.samples import describe_samples, read_samples


def main(task: Task[TableHeadsParams]) -> None:
    params, device = task.params, training_device(task)
    table = read_samples(params.file, **params.options)
    task.metadata["read"] = describe_samples(table)
    heads = train_on_table(table.to_numpy().copy(), params.tables, params.seed, device)
    save_results(task.output, heads=heads)

"""Turns the user's file of hidden states into records."""

from dataclasses import asdict

from attention_spectra.pipeline.execute.graph_files import input_graph, requested_words
from attention_spectra.pipeline.execute.imported_records import store_imported
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import ImportedStatesParams
from attention_spectra.readers.activations import read_states


def main(task: Task[ImportedStatesParams]) -> None:
    params, graph = task.params, input_graph(task)
    imported = read_states(params.file, graph, requested_words(task), params.layer)
    task.metadata["read"] = imported.description
    store_imported(task.output, imported, graph, asdict(params))

"""Reads a graph from the user's file."""

from pathlib import Path

from attention_spectra.core.arrays import save
from attention_spectra.pipeline.execute.graph_files import GRAPH_FILE
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import FileGraphParams
from attention_spectra.readers.graphs import describe_graph, load_graph


def main(task: Task[FileGraphParams]) -> None:
    params = task.params
    directed = None if params.directed == "auto" else bool(params.directed)
    graph = load_graph(
        Path(params.file), params.weight, directed, kind=params.kind, component=params.component
    )
    task.metadata["read"] = describe_graph(graph)
    save(task.output / GRAPH_FILE, graph)

"""Saves a graph that `study` was given as an object, so that the other jobs can read it."""

from attention_spectra.core.arrays import save
from attention_spectra.pipeline.execute.graph_files import GRAPH_FILE
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import LoadedGraphParams


def main(task: Task[LoadedGraphParams]) -> None:
    save(task.output / GRAPH_FILE, task.workspace.in_memory[task.params.key])

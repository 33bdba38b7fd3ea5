"""Builds a graph of a built-in family."""

from attention_spectra.core.arrays import save
from attention_spectra.graphs.families import family_graph
from attention_spectra.pipeline.execute.graph_files import GRAPH_FILE
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import FamilyGraphParams


def main(task: Task[FamilyGraphParams]) -> None:
    save(task.output / GRAPH_FILE, family_graph(task.params.family, kind=task.params.kind))

"""Reads the user's own walks on a graph."""

from attention_spectra.core.arrays import save
from attention_spectra.graphs.own_walks import describe_walks
from attention_spectra.pipeline.execute.graph_files import USER_WALKS, input_graph, requested_words
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import WalkFileParams
from attention_spectra.readers.walk_file import read_walks


def main(task: Task[WalkFileParams]) -> None:
    params = task.params
    walks = read_walks(params.file, input_graph(task), requested_words(task), params.length)
    for index, walk in enumerate(walks):
        save(task.output / f"{USER_WALKS}.{index}.npz", walk)
    task.metadata.update(read=describe_walks(walks), walks=len(walks), length=len(walks[0].nodes))

"""Chooses words for a graph that all the compared models can read."""

from attention_spectra.pipeline.execute.graph_files import input_graph, requested_words, save_words
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.words import choose_shared_words, word_choosers
from attention_spectra.pipeline.params.models import SharedWordsParams


def main(task: Task[SharedWordsParams]) -> None:
    choosers = word_choosers(task, input_graph(task).words, requested_words(task))
    save_words(task.output, choose_shared_words(choosers))

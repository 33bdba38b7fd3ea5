"""Settles the words and the length of the walks where no tokenizer has a say."""

from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length, plain_words
from attention_spectra.pipeline.execute.graph_files import (
    input_graph,
    requested_words,
    save_vocabulary,
)
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import PlainVocabularyParams


def main(task: Task[PlainVocabularyParams]) -> None:
    graph = input_graph(task)
    words = plain_words(graph, requested_words(task))
    save_vocabulary(task, Vocabulary(words, fitting_length(task.params.length, graph)))

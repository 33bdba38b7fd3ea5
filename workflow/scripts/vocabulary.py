"""Settles the words and the length of the walks for a model, or for one run's checkpoints."""

from attention_spectra.graphs.vocabulary import Vocabulary, fitting_length
from attention_spectra.pipeline.execute.graph_files import (
    input_graph,
    load_words,
    requested_words,
    save_vocabulary,
)
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.words import give_notices, word_choosers
from attention_spectra.pipeline.params.models import VocabularyParams


def main(task: Task[VocabularyParams]) -> None:
    params, graph = task.params, input_graph(task)
    choosers = word_choosers(task, graph.words, requested_words(task))
    words = load_words(task.folders_from("shared_words")) or choosers[0].choose_alone()["words"]
    give_notices(choosers, words, params.labels)
    context, model = min((chooser.longest_walk(words), chooser.source.name) for chooser in choosers)
    length = fitting_length(params.length, graph, context, model, params.length_key)
    spare: list[str] = []
    if params.spare_lists:
        spare = choosers[0].spare_words(words, params.spare_lists * len(words))
    save_vocabulary(task, Vocabulary(tuple(words), length, params.prompt.changes, tuple(spare)))

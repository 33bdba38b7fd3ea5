"""Reads the user's list of words."""

from attention_spectra.pipeline.execute.graph_files import save_words
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.fields import FileParams
from attention_spectra.readers.word_list import read_word_list


def main(task: Task[FileParams]) -> None:
    words = read_word_list(task.params.file)
    task.metadata["read"] = f"{len(words)} words"
    save_words(task.output, words)

"""Reads and writes the files that pass between the jobs for graphs, words and walks."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from attention_spectra.core.arrays import load, load_all, save
from attention_spectra.core.trial import Trial
from attention_spectra.core.trial_size import save_sizes
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.own_walks import OwnWalk
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES

GRAPH_FILE = "graph.npz"
VOCABULARY_FILE = "vocabulary.npz"
WORDS_FILE = "words.json"
USER_WALKS = "walk"  # they are saved as walk.0.npz, walk.1.npz, …


def load_graph_entry(folder: Path) -> Graph:
    return load(folder / GRAPH_FILE, Graph)


def input_graph(task: Task[Any]) -> Graph:
    return load_graph_entry(task.folder_from(*GRAPH_RULES))


def save_words(folder: Path, words: Sequence[str]) -> None:
    (folder / WORDS_FILE).write_text(json.dumps(list(words)), encoding="utf-8")


def load_words(folders: Iterable[Path]) -> list[str]:
    """The words in these entries of `word_list` or `shared_words` jobs."""
    return [word for folder in folders for word in json.loads((folder / WORDS_FILE).read_bytes())]


def requested_words(task: Task[Any]) -> list[str]:
    """The config's `walk.words`: from the job's params, or from the user's file."""
    return list(task.params.words) or load_words(task.folders_from("word_list"))


def save_vocabulary(task: Task[Any], vocabulary: Vocabulary) -> None:
    save(task.output / VOCABULARY_FILE, vocabulary)
    task.metadata["length"] = vocabulary.length  # to be read without NumPy


def load_user_walks(folders: Iterable[Path]) -> list[OwnWalk]:
    return load_all(folders, OwnWalk, USER_WALKS)


def save_trials(folder: Path, trials: Iterable[Trial]) -> None:
    """Save each trial, and their sizes, from which run time and memory are estimated."""
    sizes = []
    for trial in trials:
        save(folder / trial.file_name, trial)
        sizes.append(trial.size)
    save_sizes(folder, sizes)

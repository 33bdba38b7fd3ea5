"""Draws the walks of the random-walk study."""

from attention_spectra.core.arrays import load
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.trials import as_text, study_trials
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.pipeline.execute.graph_files import (
    VOCABULARY_FILE,
    input_graph,
    load_user_walks,
    save_trials,
)
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import WalksParams
from attention_spectra.pipeline.plan.jobs import VOCABULARY_RULES


def main(task: Task[WalksParams]) -> None:
    def export(trial: Trial) -> Trial:
        text_file = (task.output / trial.file_name).with_suffix(".txt")
        text_file.write_text(as_text(trial), encoding="utf-8")
        return trial

    vocabulary = load(task.folder_from(*VOCABULARY_RULES) / VOCABULARY_FILE, Vocabulary)
    graph, user_walks = input_graph(task), load_user_walks(task.folders_from("walk_file"))
    trials = (
        trial
        for placement in range(task.params.placements)
        for trial in study_trials(graph, vocabulary, placement, task.params.settings, user_walks)
    )
    save_trials(task.output, map(export, trials))

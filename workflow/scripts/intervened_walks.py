"""Pairs the clean walks with interventions, which are chosen from the intact records."""

from attention_spectra.core.arrays import load_all
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.pipeline.execute.graph_files import input_graph, save_trials
from attention_spectra.pipeline.execute.interventions import intervened_trials
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.models import InterventionsParams


def main(task: Task[InterventionsParams]) -> None:
    clean = load_all(task.folders_from("walks"), Trial, "clean")
    intact = load_all(task.folders_from("records"), Record, "clean")
    trials = intervened_trials(input_graph(task), clean, intact, task.params.interventions)
    save_trials(task.output, trials)

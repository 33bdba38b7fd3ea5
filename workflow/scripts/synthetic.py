"""Runs the synthetic model of arXiv 2507.13540 on the study's walks, and on far longer ones."""

import pandas as pd

from attention_spectra.core.arrays import load_all, save
from attention_spectra.core.trial import Trial
from attention_spectra.core.tsv import write_table
from attention_spectra.pipeline.execute.graph_files import input_graph
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import SyntheticParams
from attention_spectra.synthetic.study import (
    component_traces,
    control_traces,
    fixed_word_traces,
    long_runs,
    measured_constants,
    simulate_trial,
)
from attention_spectra.synthetic.traces import save_traces


def main(task: Task[SyntheticParams]) -> None:
    graph, settings, output = input_graph(task), task.params.settings, task.output
    for condition in ("clean", "shuffled"):
        for trial in load_all(task.folders_from("walks"), Trial, condition):
            save(output / trial.file_name, simulate_trial(graph, trial, settings).compact())
    constants = []
    for walk in range(settings["long_walks"]):
        for record in long_runs(graph, settings, walk):
            save(output / f"long-{record.walks.shape[1]}.{walk}.npz", record)
        longest = record  # the runs come in rising length
        constants.append(measured_constants(graph, longest, settings).assign(walk=walk))
        save_traces(output, control_traces(graph, longest, settings, walk), walk)
        save_traces(output, fixed_word_traces(graph, settings, walk), walk)
        save_traces(output, component_traces(graph, settings, walk), walk)
    write_table(output / "constants.tsv", pd.concat(constants))

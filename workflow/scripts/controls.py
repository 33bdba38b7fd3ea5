"""Records what a previous-token embedding and a bigram counter make of the walks."""

from attention_spectra.core.arrays import load_all, save
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.pipeline.execute.graph_files import input_graph
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import ControlsParams
from attention_spectra.synthetic.controls import control_record


def main(task: Task[ControlsParams]) -> None:
    graph = input_graph(task)
    for trial in load_all(task.folders_from("walks"), Trial):
        if trial.condition not in ("alone", "shuffled"):
            seed = derive_seed(task.params.seed, "control", graph.fingerprint, trial.placement)
            save(task.output / trial.file_name, control_record(graph, trial, seed).compact())

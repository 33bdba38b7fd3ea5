from importlib import import_module

from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.vocabulary import Vocabulary

with task() as job:
    graph = load(job.input("graph") / "graph.npz", Graph)
    vocabulary = load(job.input("vocabulary") / "vocabulary.npz", Vocabulary)
    design = import_module(f"attention_spectra.graphs.designs.{job.params['design']}")
    for placement in job.params["placements"]:
        for trial in design.trials(graph, vocabulary, placement, job.params):
            save(job.output / trial.file_name, trial)

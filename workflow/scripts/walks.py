from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import as_text, study_trials
from attention_spectra.graphs.vocabulary import Vocabulary

with task() as job:
    graph = load(job.input("graph") / "graph.npz", Graph)
    vocabulary = load(job.input("vocabulary") / "vocabulary.npz", Vocabulary)
    for placement in job.params["placements"]:
        for trial in study_trials(graph, vocabulary, placement, job.params):
            path = job.output / trial.file_name
            save(path, trial)
            path.with_suffix(".txt").write_text(as_text(trial), encoding="utf-8")

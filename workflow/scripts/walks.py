import json

from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.designs import designed_trials
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.own_walks import describe_walks
from attention_spectra.graphs.trials import as_text
from attention_spectra.graphs.vocabulary import Vocabulary
from attention_spectra.pipeline.plan.walk_file import walks_of

with task() as job:
    graph, sizes = load(job.input("graph") / "graph.npz", Graph), []
    vocabulary = load(job.input("vocabulary") / "vocabulary.npz", Vocabulary)
    if own := walks_of(graph, job.params):
        job.about["read"] = describe_walks(own)
    for trial in designed_trials(graph, vocabulary, job.params, own=own):
        save(path := job.output / trial.file_name, trial)
        path.with_suffix(".txt").write_text(as_text(trial), encoding="utf-8")
        sizes.append(trial.sizes)
    (job.output / "sizes.json").write_text(json.dumps(sizes))

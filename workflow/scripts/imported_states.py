from adapter import task
from attention_spectra.core.arrays import load
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.vocabulary import listed_words
from attention_spectra.pipeline.execute.imported_records import store_imported
from attention_spectra.readers.activations import read_states

with task() as job:
    graph = load(job.input("graph") / "graph.npz", Graph)
    requested = job.params["words"] or listed_words(job.inputs["word_list"])
    imported = read_states(job.params["file"], graph, requested, job.params["layer"])
    job.about["read"] = imported.description
    store_imported(job.output, imported, graph, job.params)

from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum

with task() as job:
    graph = load(job.input("graph") / "graph.npz", Graph)
    save(job.output / "spectrum.npz", spectrum(graph, job.params["weighting"]))

"""Computes the graph's modes: the eigenvectors and eigenvalues of its operator M."""

from attention_spectra.core.arrays import save
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.pipeline.execute.graph_files import input_graph
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import SpectrumParams


def main(task: Task[SpectrumParams]) -> None:
    save(task.output / "spectrum.npz", spectrum(input_graph(task), task.params.weighting))

"""Trains a head on prompts whose covariances are drawn from a spiked Wishart distribution."""

from attention_spectra.pca.covariances import draw_spikes
from attention_spectra.pca.results import save_results
from attention_spectra.pca.training import train_wishart
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import WishartParams


def main(task: Task[WishartParams]) -> None:
    params, device = task.params, training_device(task)
    spikes = draw_spikes(params.seed, params.runs, params.dimension)
    save_results(task.output, wishart=train_wishart(spikes, params.wishart, params.seed, device))

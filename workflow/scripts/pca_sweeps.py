"""Trains heads at several prompt lengths and dimensions."""

from attention_spectra.pca.covariances import draw_covariances, draw_spikes
from attention_spectra.pca.results import save_results
from attention_spectra.pca.sweeps import (
    sweep_dimensions,
    sweep_lengths,
    sweep_wishart_dimensions,
    sweep_wishart_lengths,
)
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import SweepsParams


def main(task: Task[SweepsParams]) -> None:
    params, device = task.params, training_device(task)
    cov = draw_covariances(params.seed, params.runs, params.dimension)
    spikes = draw_spikes(params.seed, params.runs, params.dimension)
    save_results(
        task.output,
        lengths=sweep_lengths(cov, params.sweeps, params.seed, device),
        dimensions=sweep_dimensions(params.sweeps, params.seed, device),
        wishart_lengths=sweep_wishart_lengths(
            spikes, params.sweeps["lengths"], params.wishart, params.seed, device
        ),
        wishart_dimensions=sweep_wishart_dimensions(
            params.runs, params.sweeps, params.seed, device
        ),
    )

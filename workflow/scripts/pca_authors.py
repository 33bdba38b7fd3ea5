"""Trains softmax and linear heads with the authors' step and batch, to be drawn beside ours."""

from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.results import save_results
from attention_spectra.pca.training import train_infinite, train_linear, train_softmax
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import TrainingParams


def main(task: Task[TrainingParams]) -> None:
    params, seed, device = task.params, task.params.seed, training_device(task)
    cov = draw_covariances(seed, params.runs, params.dimension)
    infinite = {("GD", "L = ∞"): train_infinite(cov, params.infinite, seed, device)}
    save_results(
        task.output,
        authors_softmax=infinite | train_softmax(cov, params.softmax, seed, device),
        authors_linear=train_linear(cov, params.linear, seed, device),
    )

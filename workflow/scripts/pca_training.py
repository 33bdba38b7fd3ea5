"""Trains softmax and linear heads on Gaussian prompts."""

import pandas as pd

from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.results import save_results
from attention_spectra.pca.training import (
    linear_risks_at_optimum,
    train_infinite,
    train_linear,
    train_softmax,
)
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import TrainingParams


def main(task: Task[TrainingParams]) -> None:
    params, seed, device = task.params, task.params.seed, training_device(task)
    cov = draw_covariances(seed, params.runs, params.dimension)
    infinite = {("GD", "L = ∞"): train_infinite(cov, params.infinite, seed, device)}
    save_results(
        task.output,
        draws={"covariances": (cov,)},
        softmax=infinite | train_softmax(cov, params.softmax, seed, device),
        linear=train_linear(cov, params.linear, seed, device),
        linear_risks=pd.DataFrame(linear_risks_at_optimum(cov, params.linear, seed, device)),
    )

"""Computes the risks' contours and critical points, and the gradient flows beside Oja's."""

from attention_spectra.pca.baselines import compare_iterations
from attention_spectra.pca.covariances import draw_covariances, draw_spikes
from attention_spectra.pca.flows import compare_flows
from attention_spectra.pca.landscapes import (
    linear_landscape,
    softmax_landscapes,
    wishart_landscapes,
)
from attention_spectra.pca.results import save_results
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.pca import LandscapesParams


def main(task: Task[LandscapesParams]) -> None:
    params = task.params
    seed, lam = params.seed, params.lam
    cov = draw_covariances(seed, params.runs, params.dimension)
    spikes = draw_spikes(seed, params.runs, params.dimension)
    planes, infinite_points, finite_points = softmax_landscapes(cov, lam, params.length, seed)
    linear_plane, linear_points = linear_landscape(cov, **params.linear, seed=seed)
    wishart_plane, wishart_points, minima = wishart_landscapes(spikes, params.wishart, seed)
    save_results(
        task.output,
        planes=planes,
        infinite_points=infinite_points,
        finite_points=finite_points,
        linear_plane=linear_plane,
        linear_points=linear_points,
        wishart_plane=wishart_plane,
        wishart_points=wishart_points,
        wishart_minima=minima,
        flows={"flows": compare_flows(cov, lam, seed)},
        iterations=compare_iterations(cov, lam, seed),
    )

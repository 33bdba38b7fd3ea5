"""Measures how attention on a finite prompt approaches its limit on an infinite one."""

from attention_spectra.pca.concentration import measure_gaps
from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.encodings import encodings_by_length, shown_encodings
from attention_spectra.pca.results import save_results
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.execute.training_device import training_device
from attention_spectra.pipeline.params.pca import LimitsParams


def main(task: Task[LimitsParams]) -> None:
    params, device = task.params, training_device(task)
    seed, lengths = params.seed, sorted(params.limits["lengths"])
    cov = draw_covariances(seed, params.runs, params.dimension)
    encodings = encodings_by_length(cov, lengths, params.limits["samples"], seed, device)
    save_results(
        task.output,
        gaps=measure_gaps(cov, lengths, params.limits["prompts"], seed, device),
        encodings={length: (samples,) for length, samples in encodings.items()},
        shown=shown_encodings(cov[0], seed, device),
    )

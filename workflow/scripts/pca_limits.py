from adapter import task
from attention_spectra.core.device import choose_device
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.concentration import concentration_evidence, concentration_table
from attention_spectra.metrics.encodings import encodings_table
from attention_spectra.metrics.wasserstein import distances_table, wasserstein_table
from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.experiments.concentration import measure_gaps
from attention_spectra.pca.experiments.encodings import encodings_by_length, shown_encodings

with task() as job:
    settings, draws = job.params["limits"], job.params["draws"]
    cov, seed, lengths = draw_covariances(**draws), draws["seed"], sorted(settings["lengths"])
    device = choose_device(job.params["device"])
    gaps = measure_gaps(cov, lengths, settings["prompts"], seed, device)
    encodings = encodings_by_length(cov, lengths, settings["samples"], seed, device)
    distances = distances_table(encodings, seed)
    write_tables(
        job.output,
        figures={
            "concentration": concentration_table(gaps),
            "encodings": encodings_table(shown_encodings(cov[0], seed, device)),
            "wasserstein": wasserstein_table(distances),
        },
        evidence={"concentration": concentration_evidence(gaps), "wasserstein-rate": distances},
    )

from adapter import task
from attention_spectra.core.device import choose_device
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.cosine import sweep_table
from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.experiments.sweeps import sweep_dimensions, sweep_lengths

with task() as job:
    settings, draws = job.params["sweeps"], job.params["draws"]
    device = choose_device(job.params["device"])
    lengths = sweep_lengths(draw_covariances(**draws), settings, draws["seed"], device)
    dimensions = sweep_dimensions(draws["runs"], settings, draws["seed"], device)
    write_tables(job.output, figures={"sweeps": sweep_table(lengths, dimensions)}, evidence={})

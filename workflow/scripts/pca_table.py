from adapter import task
from attention_spectra.core.device import choose_device
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.cosine import data_table
from attention_spectra.pca.experiments.tables import train_on_table
from attention_spectra.pca.samples import load_samples

with task() as job:
    samples, device = load_samples(job.params["table"]), choose_device(job.params["device"])
    paths = train_on_table(samples, job.params["tables"], job.params["seed"], device)
    write_tables(job.output, figures={"data_alignment": data_table(paths)}, evidence={})

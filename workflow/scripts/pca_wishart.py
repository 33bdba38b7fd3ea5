from adapter import task
from attention_spectra.core.device import choose_device
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.cosine import alignment_table, final_cosines
from attention_spectra.pca.covariances import draw_spikes
from attention_spectra.pca.experiments.training import train_wishart

with task() as job:
    settings, draws = job.params["wishart"], job.params["draws"]
    device = choose_device(job.params["device"])
    paths = train_wishart(draw_spikes(**draws), settings, draws["seed"], device)
    sampled = paths["SGD", f"L = {settings['length']}"]
    ends = final_cosines(paths["GD", "L = ∞"], sampled, null=paths["SGD", "θ = 0"])
    write_tables(
        job.output,
        figures={"wishart_alignment": alignment_table("Wishart", paths)},
        evidence={"wishart-recovers-spike": ends},
    )

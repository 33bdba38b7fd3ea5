import pandas as pd

from adapter import task
from attention_spectra.core.device import choose_device
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.cosine import alignment_table, final_cosines
from attention_spectra.metrics.encodings import encoding_evidence
from attention_spectra.pca.covariances import draw_covariances
from attention_spectra.pca.experiments import training

with task() as job:
    settings, draws = job.params, job.params["draws"]
    cov, seed, device = draw_covariances(**draws), draws["seed"], choose_device(settings["device"])
    infinite = training.train_infinite(cov, settings["infinite"], seed, device)
    softmax = training.train_softmax(cov, settings["softmax"], seed, device)
    linear = training.train_linear(cov, settings["linear"], seed, device)
    risks = pd.DataFrame(training.linear_risks_at_optimum(cov, settings["linear"], seed, device))
    softmax_case, linear_case = (f"L = {settings[k]['length']}" for k in ("softmax", "linear"))
    write_tables(
        job.output,
        figures={
            "softmax_alignment": alignment_table("softmax", {("GD", "L = ∞"): infinite, **softmax}),
            "linear_alignment": alignment_table("linear", linear),
        },
        evidence={
            "softmax-recovers-pc": final_cosines(infinite, softmax["SGD", softmax_case]),
            "linear-recovers-pc": final_cosines(*(linear[m, linear_case] for m in ("GD", "SGD"))),
            "encoding-law": encoding_evidence(infinite.states, cov, settings["infinite"]["lam"]),
            "linear-risk-formula": risks,
            "linear-risk-formula-corrected": risks,
        },
    )

from adapter import task
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.cosine import cosine_curves
from attention_spectra.metrics.oja import oja_evidence, oja_table
from attention_spectra.pca.covariances import draw_covariances, draw_spikes
from attention_spectra.pca.experiments.landscapes import softmax_landscapes, wishart_survey
from attention_spectra.pca.experiments.oja import compare_flows, compare_iterations

with task() as job:
    settings, draws = job.params, job.params["draws"]
    cov, lam, seed = draw_covariances(**draws), settings["lam"], draws["seed"]
    planes, infinite, finite = softmax_landscapes(cov, lam, settings["length"], seed)
    wishart = wishart_survey(draw_spikes(**draws), settings["wishart"], seed)
    flows = compare_flows(cov, lam, seed)
    iterations = cosine_curves(compare_iterations(cov, lam, seed), ["method"])
    write_tables(
        job.output,
        figures={"landscape": planes, "oja": oja_table(flows, iterations)},
        evidence={
            "infinite-landscape": infinite,
            "finite-landscape": finite,
            "wishart-landscape": wishart,
            "oja-equivalence": oja_evidence(flows),
        },
    )

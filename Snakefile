# Attention Spectra. The defaults are in config/config.yaml; README.md says how to run it.

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/pca.smk"
include: "workflow/rules/extended.smk"
include: "workflow/rules/summary.smk"
include: "workflow/rules/publish.smk"


rule all:
    """Both papers' figures and verdicts, and the report."""
    default_target: True
    input:
        published(RUN.study("graph", "pca")),
    message:
        "done"


rule graph_study:
    """The random-walk study, arXiv 2507.13540."""
    input:
        published(RUN.study("graph")),
    message:
        "done"


rule pca_study:
    """The attention-PCA study, arXiv 2605.18315."""
    input:
        published(RUN.study("pca")),
    message:
        "done"


rule extended:
    """Experiments beyond the two papers. Not part of `all`."""
    input:
        published(RUN.study("extended")),
    message:
        "done"


rule export_walks:
    """The walks as text, for a model that runs elsewhere."""
    input:
        published(RUN.exports),
    message:
        "done"

# From tables to figures, verdicts and the report.

import atexit
from itertools import combinations

from attention_spectra.plan.summary import closing_lines


def summed_up(_wildcards):
    """The sections and config of the published summary."""
    return RUN.summary.sources[-1].params


def names_in_use(_wildcards):
    """Each choice of studies has a summary of its own, and the config uses them all."""
    studies = ("graph_study", "pca_study", "extended")
    choices = [chosen for size in (1, 2, 3) for chosen in combinations(studies, size)]
    plans = [plan_run(PLAN.config, PROJECT, chosen).plan for chosen in choices]
    jobs = {f"{stage}/{name}" for plan in plans for stage, name in plan.jobs}
    return sorted(jobs) + [f"publish/{copy.name}" for copy in RUN.publications]


def announce():
    """The marker exists only while the published summary is this config's."""
    marker = RUN.summary.marker
    asked = any(str(marker) in job.output for job in workflow.dag.jobs)
    if asked and marker.exists():
        print(closing_lines(PLAN.outdir), file=sys.stderr)


def announce_if_idle():
    """Snakemake calls no handler when there is nothing to do."""
    executed = workflow.is_main_process and workflow.execution_settings is not None
    if executed and workflow.dag is not None:
        if not any(workflow.dag.needrun_jobs(exclude_finished=False)):
            announce()


atexit.register(announce_if_idle)


onsuccess:
    announce()


rule figures:
    """Draw one subject's figures from their tables."""
    input:
        unpack(inputs_of("figures")),
    output:
        directory(cached("figures")),
    log:
        logged("figures"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("figures"),
    script:
        "../scripts/figures.py"


rule claims:
    """Judge every claim on its table."""
    input:
        unpack(inputs_of("claims")),
    output:
        directory(cached("claims")),
    log:
        logged("claims"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("claims"),
    script:
        "../scripts/claims.py"


rule page:
    """Write the report, the provenance and the LaTeX macros."""
    input:
        unpack(inputs_of("page")),
    output:
        directory(cached("page")),
    log:
        logged("page"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("page"),
    script:
        "../scripts/page.py"


rule verify:
    """Compare the claims with config/recorded.json. With no output, it runs whenever asked."""
    input:
        published([RUN.summary]),
    log:
        str(PLAN.outdir / "logs" / "verify.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        run=summed_up,
    script:
        "../scripts/verify.py"


rule record:
    """Make this run the reference: config/recorded.json and the table in docs/verdicts.md."""
    input:
        published([RUN.summary]),
    log:
        str(PLAN.outdir / "logs" / "record.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        run=summed_up,
    script:
        "../scripts/record.py"


rule prune:
    """Remove the cache entries and logs that this config does not use."""
    log:
        str(PLAN.outdir / "logs" / "prune.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        outdir=lambda _wildcards: str(PLAN.outdir),
        used=names_in_use,
    script:
        "../scripts/prune.py"

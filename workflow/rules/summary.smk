# From tables to figures, verdicts and the report.


include: "summary_functions.smk"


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

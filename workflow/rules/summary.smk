"""From tables to figures, verdicts and the report."""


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

# What the rules share. The other files derive their rules from this one, which makes nothing.


rule stage:
    """Runs the script of one job of the plan, which fills one entry of the cache."""
    output:
        entry("stage"),
    log:
        str(PLAN.outdir / "logs" / "{stage}" / "{job}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=pickled_job,
    # One line for each job, where a dry run lists its files and resources.
    message:
        None if DRY_RUN else "{wildcards.stage} {wildcards.job}"
    script:
        "../scripts/run_job.py"

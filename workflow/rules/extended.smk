# Experiments beyond the two papers. plan/extended.py lists them.


rule experiment_walks:
    """The walks of one experimental design."""
    input:
        unpack(inputs_of("experiment_walks")),
    output:
        directory(cached("experiment_walks")),
    log:
        logged("experiment_walks"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("experiment_walks"),
    script:
        "../scripts/experiment_walks.py"


rule ablation:
    """Read the clean walks again with chosen heads switched off."""
    input:
        unpack(inputs_of("ablation")),
    output:
        directory(cached("ablation")),
    log:
        logged("ablation"),
    conda:
        ENVIRONMENT
    threads: model_threads()
    resources:
        **model_resources("ablation"),
    params:
        job=params_of("ablation"),
    script:
        "../scripts/ablation.py"


rule experiment:
    """The tables of one experiment's figure and claims."""
    input:
        unpack(inputs_of("experiment")),
    output:
        directory(cached("experiment")),
    log:
        logged("experiment"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=60,
    params:
        job=params_of("experiment"),
    script:
        "../scripts/experiment.py"

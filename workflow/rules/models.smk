# Language models.


rule model:
    """Resolve the commit and fetch the weights, here: compute nodes often have no network."""
    output:
        directory(cached("model")),
    log:
        logged("model"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("model"),
    script:
        "../scripts/model.py"


rule vocabulary:
    """Choose words that are one token each, and a length that fits the model's context."""
    input:
        unpack(inputs_of("vocabulary")),
    output:
        directory(cached("vocabulary")),
    log:
        logged("vocabulary"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("vocabulary"),
    script:
        "../scripts/vocabulary.py"


rule probe:
    """Load the model once, and read each walk in one forward pass."""
    input:
        unpack(inputs_of("probe")),
    output:
        directory(cached("probe")),
    log:
        logged("probe"),
    conda:
        ENVIRONMENT
    threads: model_threads()
    resources:
        **model_resources("probe"),
    params:
        job=params_of("probe"),
    script:
        "../scripts/probe.py"

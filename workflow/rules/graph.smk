# The random-walk study, apart from its language models.


rule family_graph:
    """Build a graph of a built-in family."""
    output:
        directory(cached("family_graph")),
    log:
        logged("family_graph"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("family_graph"),
    script:
        "../scripts/family_graph.py"


rule file_graph:
    """Read a user's graph."""
    output:
        directory(cached("file_graph")),
    log:
        logged("file_graph"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("file_graph"),
    script:
        "../scripts/file_graph.py"


rule word_list:
    """Read a user's list of words."""
    output:
        directory(cached("word_list")),
    log:
        logged("word_list"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("word_list"),
    script:
        "../scripts/word_list.py"


rule spectrum:
    """The modes of the graph's operator M."""
    input:
        unpack(inputs_of("spectrum")),
    output:
        directory(cached("spectrum")),
    log:
        logged("spectrum"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("spectrum"),
    script:
        "../scripts/spectrum.py"


rule plain_vocabulary:
    """Words and a walk length where no tokenizer has a say."""
    input:
        unpack(inputs_of("plain_vocabulary")),
    output:
        directory(cached("plain_vocabulary")),
    log:
        logged("plain_vocabulary"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("plain_vocabulary"),
    script:
        "../scripts/plain_vocabulary.py"


rule walks:
    """A clean, a noisy and a shuffled walk for each word placement."""
    input:
        unpack(inputs_of("walks")),
    output:
        directory(cached("walks")),
    log:
        logged("walks"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("walks"),
    script:
        "../scripts/walks.py"


rule synthetic:
    """The paper's Algorithm 1, and its two limits."""
    input:
        unpack(inputs_of("synthetic")),
    output:
        directory(cached("synthetic")),
    log:
        logged("synthetic"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=4000,
        runtime=120,
    params:
        job=params_of("synthetic"),
    script:
        "../scripts/synthetic.py"


rule controls:
    """What a previous-token embedding and a bigram counter achieve without learning."""
    input:
        unpack(inputs_of("controls")),
    output:
        directory(cached("controls")),
    log:
        logged("controls"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("controls"),
    script:
        "../scripts/controls.py"


rule imported_states:
    """Turn states that were computed elsewhere into records."""
    input:
        unpack(inputs_of("imported_states")),
    output:
        directory(cached("imported_states")),
    log:
        logged("imported_states"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=16000,
        runtime=30,
    params:
        job=params_of("imported_states"),
    script:
        "../scripts/imported_states.py"


rule probe_metrics:
    """The tables of a language model's figures and claims."""
    input:
        unpack(inputs_of("probe_metrics")),
    output:
        directory(cached("probe_metrics")),
    log:
        logged("probe_metrics"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=8000,
        runtime=60,
    params:
        job=params_of("probe_metrics"),
    script:
        "../scripts/probe_metrics.py"


rule synthetic_metrics:
    """The tables of the synthetic model's figures and claims."""
    input:
        unpack(inputs_of("synthetic_metrics")),
    output:
        directory(cached("synthetic_metrics")),
    log:
        logged("synthetic_metrics"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("synthetic_metrics"),
    script:
        "../scripts/synthetic_metrics.py"


rule imported_metrics:
    """The tables that states alone allow."""
    input:
        unpack(inputs_of("imported_metrics")),
    output:
        directory(cached("imported_metrics")),
    log:
        logged("imported_metrics"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        job=params_of("imported_metrics"),
    script:
        "../scripts/imported_metrics.py"

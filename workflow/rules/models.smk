# Language models. `probe` and `ablation` write to the store of records, and `records` reads it.
# They run only for what the store lacks, and their own outputs merely say that they have run.


use rule stage as model with:
    """Resolve the model's commit, and describe it."""
    output:
        entry("model"),
    localrule: True


use rule stage as shared_words with:
    """Choose words that are one token for all the compared models."""
    input:
        models=made_by("model"),
        graph=graph_entry,
        word_list=made_by("word_list"),
    output:
        entry("shared_words"),
    localrule: True


use rule stage as vocabulary with:
    """Settle a model's words, and a length that fits its context."""
    input:
        model=made_by("model"),
        graph=graph_entry,
        word_list=made_by("word_list"),
        shared_words=made_by("shared_words"),
    output:
        entry("vocabulary"),
    localrule: True


use rule stage as weights with:
    """Download the weights on this host, since compute nodes often have no network."""
    input:
        model=made_by("model"),
    output:
        temp(entry("weights")),
    localrule: True


use rule stage as probe with:
    """Load the model once, and read each walk in one forward pass."""
    input:
        model=made_by("model"),
        weights=made_by("weights"),
        graphs=graph_entry,
        walks=made_by("walks", "experiment_walks"),
    output:
        temp(entry("probe")),
    threads: model_threads
    resources:
        nodes=1,
        gpu=gpus,
        mem_mb=model_resource("mem_mb"),
        runtime=model_resource("runtime"),


use rule probe as ablation with:
    """The same, for the walks of a design that builds on the intact records."""
    output:
        temp(entry("ablation")),


use rule stage as records with:
    """One model's records of one design's walks, from the store."""
    input:
        model=made_by("model"),
        graph=graph_entry,
        walks=made_by("walks", "experiment_walks"),
        passes=pass_entries,
    output:
        entry("records"),
    localrule: True

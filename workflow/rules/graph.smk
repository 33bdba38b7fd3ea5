# From a graph to walks, and the records of every subject that is no language model.


use rule stage as family_graph with:
    """Build a graph of a built-in family."""
    output:
        entry("family_graph"),
    localrule: True


use rule stage as file_graph with:
    """Read a user's graph."""
    output:
        entry("file_graph"),
    localrule: True


use rule stage as word_list with:
    """Read a user's list of words."""
    output:
        entry("word_list"),
    localrule: True


use rule stage as walk_file with:
    """Read a user's own walks."""
    input:
        graph=graph_entry,
        word_list=made_by("word_list"),
    output:
        entry("walk_file"),
    localrule: True


use rule stage as spectrum with:
    """The modes of the graph's operator M."""
    input:
        graph=graph_entry,
    output:
        entry("spectrum"),
    localrule: True


use rule stage as plain_vocabulary with:
    """Words and a walk length where no tokenizer has a say."""
    input:
        graph=graph_entry,
        word_list=made_by("word_list"),
    output:
        entry("plain_vocabulary"),
    localrule: True


use rule stage as walks with:
    """A clean, a noisy and a shuffled walk for each word placement."""
    input:
        graph=graph_entry,
        vocabulary=made_by("vocabulary", "plain_vocabulary"),
        walk_file=made_by("walk_file"),
    output:
        entry("walks"),
    localrule: True


use rule stage as experiment_walks with:
    """The walks of one finding's design, which may build on the intact records."""
    input:
        graph=graph_entry,
        vocabulary=made_by("vocabulary"),
        model=made_by("model"),
        walks=made_by("walks"),
        intact=made_by("records"),
        spectrum=made_by("spectrum"),
        controls=made_by("controls"),
    output:
        entry("experiment_walks"),
    localrule: True


use rule stage as synthetic with:
    """The paper's Algorithm 1, and its two limits."""
    input:
        graph=graph_entry,
        walks=made_by("walks"),
    output:
        entry("synthetic"),
    resources:
        mem_mb=4000,
        runtime=120,


use rule stage as controls with:
    """What a previous-token embedding and a bigram counter achieve without learning."""
    input:
        graph=graph_entry,
        walks=made_by("walks"),
    output:
        entry("controls"),


use rule stage as imported_states with:
    """Turn states that were computed elsewhere into records."""
    input:
        graph=graph_entry,
        word_list=made_by("word_list"),
        download=made_by("download"),
    output:
        entry("imported_states"),
    resources:
        mem_mb=16000,
        runtime=30,


use rule stage as download with:
    """Download published files on this host, since compute nodes often have no network."""
    output:
        entry("download"),
    localrule: True

# From what is stored to the findings' tables and verdicts (scripts/tables.py), and their figures.


use rule stage as probe_metrics with:
    """The findings about one language model on one graph."""
    input:
        model=made_by("model"),
        graph=graph_entry,
        spectrum=made_by("spectrum"),
        walks=made_by("walks"),
        records=made_by("records"),
        controls=made_by("controls"),
    output:
        entry("probe_metrics"),
    resources:
        mem_mb=8000,
        runtime=60,


use rule stage as synthetic_metrics with:
    """The findings about the synthetic model."""
    input:
        graph=graph_entry,
        spectrum=made_by("spectrum"),
        walks=made_by("walks"),
        records=made_by("synthetic"),
        controls=made_by("controls"),
    output:
        entry("synthetic_metrics"),


use rule stage as imported_metrics with:
    """The findings about imported states."""
    input:
        graph=graph_entry,
        spectrum=made_by("spectrum"),
        records=made_by("imported_states"),
    output:
        entry("imported_metrics"),


use rule stage as published_metrics with:
    """The findings about published files that hold no states."""
    input:
        download=made_by("download"),
    output:
        entry("published_metrics"),


use rule probe_metrics as compare with:
    """All the subjects on one graph, side by side."""
    input:
        models=made_by("model"),
        graph=graph_entry,
        spectrum=made_by("spectrum"),
        walks=made_by("walks"),
        records=made_by("records", "synthetic", "imported_states"),
        controls=made_by("controls"),
    output:
        entry("compare"),


use rule probe_metrics as measures with:
    """One subject's scores at every layer and context."""
    input:
        model=made_by("model"),
        graph=graph_entry,
        spectrum=made_by("spectrum"),
        walks=made_by("walks"),
        records=made_by("records", "synthetic", "imported_states"),
        controls=made_by("controls"),
    output:
        entry("measures"),


use rule stage as pca_metrics with:
    """The findings about Gaussian tokens, or about one table."""
    input:
        trajectories=pca_entries,
    output:
        entry("pca_metrics"),


use rule probe_metrics as experiment with:
    """One further experiment."""
    input:
        models=made_by("model"),
        graphs=graph_entry,
        walks=made_by("walks", "experiment_walks"),
        records=made_by("records"),
    output:
        entry("experiment"),


use rule probe_metrics as own_finding with:
    """One finding of the user's."""
    input:
        models=made_by("model"),
        graphs=graph_entry,
        spectra=made_by("spectrum"),
        walks=made_by("walks", "experiment_walks"),
        records=made_by("records", "synthetic", "imported_states"),
        controls=made_by("controls"),
        trajectories=pca_entries,
    output:
        entry("own_finding"),


use rule stage as figures with:
    """Draw the figures of some findings from their tables."""
    input:
        tables=table_entries,
    output:
        entry("figures"),

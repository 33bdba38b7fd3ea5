"""Starting Snakemake: its arguments and its locks."""

"""Running jobs: in this process or under Snakemake, with the checks that come first."""

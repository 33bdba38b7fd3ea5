"""Config in, jobs out. Imports only what a host with nothing but Snakemake has."""

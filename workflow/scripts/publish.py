"""Copies one folder of results from the cache to its place under `outdir`."""

import sys
from pathlib import Path

import checkout  # noqa: F401

from attention_spectra.core.errors import one_line_errors, print_notices
from attention_spectra.pipeline.cache.publications import publish

snakemake = sys.modules["__main__"].snakemake
print_notices()
with one_line_errors():
    publish(
        Path(snakemake.output.marker),
        snakemake.params.folder,
        snakemake.params.files,
        [Path(source) for source in snakemake.input.sources],
        snakemake.params.current_markers,
        snakemake.params.input_files,
    )

import sys
from pathlib import Path

import adapter  # noqa: F401  (finds the library)
from attention_spectra.pipeline.cache.publications import publish

snakemake = sys.modules["__main__"].snakemake
publish(
    Path(snakemake.output.marker),
    snakemake.params.folder,
    snakemake.params.files,
    [Path(source) for source in snakemake.input.sources],
    snakemake.params.siblings,
)

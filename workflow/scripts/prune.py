"""Removes the unused entries and logs that the rule has listed."""

import sys
from pathlib import Path

import checkout  # noqa: F401

from attention_spectra.pipeline.cache.prune import remove

snakemake = sys.modules["__main__"].snakemake
summary = remove([Path(path) for path in snakemake.params.paths])
Path(snakemake.log[0]).write_text(f"{snakemake.params.listing}\n{summary}\n", encoding="utf-8")
print(summary, file=sys.stderr)

"""Makes this run the reference that `verify` compares later runs with."""

import json
import sys
from pathlib import Path

import checkout  # noqa: F401

from attention_spectra.core.errors import one_line_errors
from attention_spectra.report.recorded import quotable_scores, write_record
from attention_spectra.report.rows import read_rows

snakemake = sys.modules["__main__"].snakemake
rows = read_rows(Path(snakemake.input.claims[0]))
outdir = Path(snakemake.params.config["outdir"])
provenance = json.loads((outdir / "provenance.json").read_bytes())
scores = quotable_scores(sorted(outdir.glob("figures/comparison/*/scores.tsv")))
with one_line_errors():
    files = write_record(Path(snakemake.params.project), rows, provenance, scores)
summary = f"Recorded {len(rows)} claims in {' and '.join(map(str, files))}."
Path(snakemake.log[0]).write_text(summary + "\n", encoding="utf-8")
print(summary, file=sys.stderr)

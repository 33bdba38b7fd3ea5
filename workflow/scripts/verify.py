"""Compares this run's verdicts and numbers with the recorded ones."""

import json
import sys
from pathlib import Path

import checkout  # noqa: F401

from attention_spectra.core.errors import InputError
from attention_spectra.report.recorded import read_recorded, record_file, verify
from attention_spectra.report.rows import read_rows

snakemake = sys.modules["__main__"].snakemake
params = snakemake.params
rows = read_rows(Path(snakemake.input.claims[0]))
devices = json.loads(Path(params.config["outdir"], "provenance.json").read_bytes())["devices"]
try:
    recorded = read_recorded(record_file(Path(params.project), params.config["reference"]))
    agrees, summary = verify(recorded, rows, params.config, set(params.studies), devices)
except InputError as error:
    agrees, summary = False, f"error: {error}"
Path(snakemake.log[0]).write_text(summary + "\n", encoding="utf-8")
print(summary, file=sys.stderr)
sys.exit(0 if agrees else 1)

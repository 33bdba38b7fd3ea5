import sys
from pathlib import Path

import adapter  # noqa: F401  (finds the library)
from attention_spectra.report.prune import prune

snakemake = sys.modules["__main__"].snakemake
text = prune(Path(snakemake.params.outdir), set(snakemake.params.used))
Path(snakemake.log[0]).write_text(text + "\n", encoding="utf-8")
print(text, file=sys.stderr)

import sys
from pathlib import Path

import adapter  # noqa: F401  (finds the library)
from attention_spectra.pipeline.cache.prune import remove

snakemake = sys.modules["__main__"].snakemake
text = remove([Path(path) for path in snakemake.params.paths])
Path(snakemake.log[0]).write_text(f"{snakemake.params.listing}\n{text}\n", encoding="utf-8")
print(text, file=sys.stderr)

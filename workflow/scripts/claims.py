from adapter import task
from attention_spectra.claims.table import claims_table
from attention_spectra.core.tsv import write_table

with task() as job:
    folders = {folder.name: folder for folder in job.inputs.get("tables", [])}
    write_table(job.output / "claims.tsv", claims_table(job.params["sections"], folders))

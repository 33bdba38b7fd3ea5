import json
from pathlib import Path

from adapter import task
from attention_spectra.core.errors import notice
from attention_spectra.llm.stored import described
from attention_spectra.pipeline.cache.lookup import open_store

with task() as job:
    source = described(open_store(job.cache, job.params), job.params)
    if not source["commit"] and not Path(source["name"]).is_dir():
        notice(f"the folder {source['name']} is not on this machine: its records are the cache's")
    (job.output / "model.json").write_text(json.dumps(source, indent=1))

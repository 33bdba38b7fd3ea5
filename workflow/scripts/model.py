import json
from dataclasses import asdict

from adapter import task
from attention_spectra.llm.source import download_weights, resolve_model

with task() as job:
    source = resolve_model(job.params["model"], job.params["tokenizer"])
    download_weights(source)
    (job.output / "model.json").write_text(json.dumps(asdict(source), indent=1))

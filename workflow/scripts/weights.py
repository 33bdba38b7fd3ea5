import json

from adapter import task
from attention_spectra.llm.models import hub

with task() as job:
    source = json.loads((job.input("model") / "model.json").read_bytes())
    if source["commit"]:
        hub.download_weights(source["name"], source["commit"])
    if source.get("base_commit"):
        hub.download_weights(source["base"], source["base_commit"])
    if source["tokenizer_commit"]:
        files = source.get("tokenizer_files", "")  # commit 5dbe2f3 did not list them
        hub.tokenizer_folder(source["tokenizer"], source["tokenizer_commit"], files)

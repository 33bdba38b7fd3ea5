from importlib import import_module

from adapter import task
from attention_spectra.core.tsv import write_tables
from attention_spectra.experiments.sources import load_source

with task() as job:
    name, folders = job.params["name"], {folder.name: folder for folder in job.inputs["sources"]}
    sources = [load_source(entry, folders, job.params["seed"]) for entry in job.params["sources"]]
    experiment = import_module(f"attention_spectra.experiments.{name}")
    figure, evidence = experiment.measure(sources, job.params)
    write_tables(job.output, {name: figure}, dict.fromkeys(job.params["claims"], evidence))

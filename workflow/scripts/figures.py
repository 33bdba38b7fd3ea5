import shutil
from importlib import import_module

from adapter import task
from attention_spectra.core.tsv import read_table
from attention_spectra.figures.theme import save_figure

with task() as job:
    for name in job.params["figures"]:
        table = job.find("tables", f"figures/{name}.tsv")
        shutil.copy(table, job.output)
        module = import_module(f"attention_spectra.figures.{job.params['study']}.{name}")
        save_figure(module.draw(read_table(table)), job.output, name)
    for name in job.params["attachments"]:
        shutil.copy(job.find("tables", name), job.output)

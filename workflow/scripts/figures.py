import shutil

from adapter import task
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import caption, drawn, load_finding
from attention_spectra.plots.theme import save_figure

with task() as job:
    heading = job.params["subject"] + (job.input("tables") / "remark.txt").read_text("utf-8")
    for name, file in job.finding_files().items():
        finding, table = load_finding(file), job.input("tables") / "figures" / f"{name}.tsv"
        shutil.copy(table, job.output)
        figure = drawn(finding, read_table(table), job.params["width"])
        save_figure(figure, job.output, name, heading)
        (job.output / f"{name}.rst").write_text("\n\n".join(caption(finding)), encoding="utf-8")
    for name in job.params["attachments"]:
        shutil.copy(job.input("tables") / name, job.output)

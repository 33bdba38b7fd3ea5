"""Draws each finding's figure from its table, and saves its caption."""

import shutil

from attention_spectra.core.tsv import read_table
from attention_spectra.findings.form import caption, drawn, load_finding
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.findings import FiguresParams
from attention_spectra.plots.theme import save_figure


def main(task: Task[FiguresParams]) -> None:
    params, (tables,) = task.params, task.folders.values()
    subject = params.subject + (tables / "remark.txt").read_text("utf-8")
    heading = subject if params.headings else ""
    for name, file in params.finding_files().items():
        finding, table = load_finding(file), tables / "figures" / f"{name}.tsv"
        shutil.copy(table, task.output)
        panels = {each: each[-1] for each in params.panels if each[:-2] == name}
        for stem, panel in {name: None, **panels}.items():
            figure = drawn(finding, read_table(table), params.width, panel, params.headings)
            save_figure(figure, task.output, stem, heading)
        (task.output / f"{name}.rst").write_text("\n\n".join(caption(finding)), encoding="utf-8")
    for name in params.attachments:
        shutil.copy(tables / name, task.output)

"""Runs some findings on their subjects, and writes their tables and verdicts."""

from dataclasses import asdict

from attention_spectra.findings.form import load_finding, tabulate
from attention_spectra.findings.sources import Source, load_source, remark_on_words
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.findings import TablesParams


def main(task: Task[TablesParams]) -> None:
    params = task.params
    findings = {name: load_finding(file) for name, file in params.finding_files().items()}
    sources = [
        load_source(asdict(source), task.folders_named(*source.jobs), params.settings["seed"])
        for source in params.sources
    ]
    tabulate(findings, sources, params.settings, task.output)
    on_graphs = [source for source in sources if isinstance(source, Source)]
    (task.output / "remark.txt").write_text(remark_on_words(on_graphs), encoding="utf-8")

"""Gathers the verdicts and the measures of a whole run into one table each."""

from dataclasses import asdict

import pandas as pd

from attention_spectra.core.tsv import read_table, write_table
from attention_spectra.metrics.measures import gather_measures
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.findings import ClaimsParams
from attention_spectra.plots.booktabs import comparison_tex
from attention_spectra.report.rows import PUBLISHED_COLUMNS, gather_claims


def main(task: Task[ClaimsParams]) -> None:
    sections = task.params.sections
    folders = task.folders_named(*(section.tables for section in sections))
    rows = gather_claims([asdict(section) for section in sections], folders)
    write_table(task.output / "rows.tsv", rows)
    write_table(task.output / "claims.tsv", rows[PUBLISHED_COLUMNS])
    write_table(task.output / "measures.tsv", gather_measures(task.folders_from("measures")))
    if comparisons := task.folders_from("compare"):
        scores = pd.concat(read_table(folder / "scores.tsv") for folder in comparisons)
        table = comparison_tex(scores[scores["condition"] == "clean"], task.params.columns)
        (task.output / "comparison.tex").write_text(table, encoding="utf-8")

"""Writes the report, the provenance and the LaTeX macros."""

import json
from dataclasses import asdict
from pathlib import Path

from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.findings import PageParams
from attention_spectra.report.macros import latex_macros
from attention_spectra.report.page import render_page
from attention_spectra.report.provenance import provenance
from attention_spectra.report.rows import read_rows


def main(task: Task[PageParams]) -> None:
    params, cache, claims = task.params, task.workspace.cache, task.folder_from("claims")
    rows = read_rows(claims)
    macros_file, provenance_file = task.output / "claims.tex", task.output / "provenance.json"
    macros_file.write_text(latex_macros(rows), encoding="utf-8")
    origins = provenance(cache, params.jobs, params.config, params.arguments, Path(params.project))
    text = json.dumps(origins, indent=1, ensure_ascii=False) + "\n"
    provenance_file.write_text(text, encoding="utf-8")

    sections = [asdict(section) for section in params.sections]
    downloads = [claims / "claims.tsv", macros_file, provenance_file]
    page = render_page(cache, sections, rows, origins, params.edges, downloads)
    (task.output / "report.html").write_text(page, encoding="utf-8")

"""Scores one subject at every layer and context, for `measures.tsv`."""

from dataclasses import asdict

from attention_spectra.core.errors import LacksMeasure, notice
from attention_spectra.core.tsv import write_table
from attention_spectra.findings.sources import Source, load_source
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.findings import MeasuresParams


def main(task: Task[MeasuresParams]) -> None:
    params = task.params
    source = load_source(
        asdict(params.source), task.folders_named(*params.source.jobs), params.seed
    )
    assert isinstance(source, Source)
    if source.parameters:
        try:
            source.records()[0].measured("word_log_probabilities")
        except LacksMeasure as error:
            notice(f"{source.model} has no `kl` in measures.tsv, because {error}")
    write_table(task.output / "measures.tsv", source.measures())

from dataclasses import replace

from adapter import task
from attention_spectra.core.folders import load_all
from attention_spectra.core.record import Record
from attention_spectra.metrics.states import write_state_tables
from attention_spectra.metrics.subject import load_subject

with task() as job:
    subject = load_subject(job.inputs, job.params["label_nodes"])
    parts = load_all(job.inputs["records"], Record, "left-out")
    write_state_tables(job.output, subject, replace(subject, clean=parts, one_placement=True))

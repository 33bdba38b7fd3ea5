from adapter import task
from attention_spectra.core.folders import load_all
from attention_spectra.core.record import Record
from attention_spectra.core.tsv import write_tables
from attention_spectra.metrics.attention_types import attention_evidence, attention_table
from attention_spectra.metrics.predictions import denoising_evidence, noise_table
from attention_spectra.metrics.semantics import semantics_evidence
from attention_spectra.metrics.states import write_state_tables
from attention_spectra.metrics.subject import load_subject

with task() as job:
    subject = load_subject(job.inputs, job.params["label_nodes"])
    (alone,) = load_all(job.inputs["records"], Record, "alone")
    noisy, bigram = (
        load_all(job.inputs[name], Record, "noisy") for name in ("records", "controls")
    )
    write_state_tables(job.output, subject)
    write_tables(
        job.output,
        figures={
            "noise_robustness": noise_table(subject, noisy, bigram),
            "attention_types": attention_table(subject.clean),
        },
        evidence={
            "semantics-suppressed": semantics_evidence(subject, alone),
            "denoising": denoising_evidence(subject.graph, noisy, bigram),
            "attention-types": attention_evidence(subject.clean),
        },
    )

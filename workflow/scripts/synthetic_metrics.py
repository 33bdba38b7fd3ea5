import shutil
from collections import defaultdict

from adapter import task
from attention_spectra.core.folders import load_all
from attention_spectra.core.record import Record
from attention_spectra.core.tsv import read_table, write_tables
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.metrics import convergence
from attention_spectra.metrics.states import write_state_tables
from attention_spectra.metrics.subject import load_subject

with task() as job:
    subject = load_subject(job.inputs, job.params["label_nodes"])
    write_state_tables(job.output, subject)
    shutil.copy(job.find("records", "constants.tsv"), job.output)
    constants = read_table(job.output / "constants.tsv")
    by_length = defaultdict(list)
    for record in load_all(job.inputs["records"], Record, "long-*"):
        by_length[record.walks.shape[1]].append(record)
    longest = by_length[max(by_length)]
    # The model's filter follows the stationary law, whichever weighting the alignment uses.
    modes = spectrum(subject.graph)
    write_tables(
        job.output,
        figures={
            "context_convergence": convergence.context_table(longest),
            "layer_convergence": convergence.layer_table(by_length, modes, constants),
        },
        evidence={
            "context-rate": convergence.context_evidence(longest),
            "layer-rate": convergence.layer_evidence(longest, modes, constants),
        },
    )

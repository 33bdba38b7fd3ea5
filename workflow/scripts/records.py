import shutil

from adapter import task
from attention_spectra.core.arrays import load, load_all
from attention_spectra.core.errors import InputError, notice
from attention_spectra.core.transcript import write_transcript
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.stored import stored_source
from attention_spectra.pipeline.cache.lookup import look_up, open_store

with task() as job:
    store, source = open_store(job.cache, job.params), stored_source(job.input("model"), job.params)
    graph, trials = (
        load(job.input("graph") / "graph.npz", Graph),
        load_all(job.inputs["walks"], Trial),
    )
    job.about["passes"], set_then = [], set()
    for trial, _, found in look_up(store, source, graph, trials, job.params["ablation"]):
        if found is None:
            raise InputError(
                f"{store.folder} has lost records since the run started: start it again"
            )
        set_then |= {found.about["dtype"]} - {"auto", store.dtype}
        try:
            (job.output / trial.file_name).hardlink_to(found.file)
        except OSError:  # not every file system has links
            shutil.copyfile(found.file, job.output / trial.file_name)
        job.about["passes"].append(
            {k: found.about[k] for k in ("rule", "seconds", "packages", "source")}
        )
    if job.input("walks").parent.name == "walks" and not job.params["ablation"]:
        write_transcript(job.output)
    for dtype in set_then:
        notice(f"{source['name']}: records that were measured with probe.dtype={dtype} are used")

from functools import cache, partial

import torch
from tqdm import tqdm

from adapter import task
from attention_spectra.core.arrays import load, load_all
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.lanes import in_lanes
from attention_spectra.llm.models.loading import load_model, load_tokenizer
from attention_spectra.llm.models.source import ModelSource
from attention_spectra.llm.stored import stored_source
from attention_spectra.llm.trials import Reader
from attention_spectra.pipeline.cache.lookup import look_up, open_store, timed_reading


@cache
def reader() -> Reader:
    model = load_model(ModelSource(**source), job.params["device"], job.params["dtype"])
    return Reader(model, load_tokenizer(ModelSource(**source)), job.params["batch_size"])


def read_and_keep(graph: Graph, own: Reader, key: str, trial: Trial) -> None:
    if store.record(key):  # another of a cluster's jobs has read it meanwhile
        return
    record, about = timed_reading(own.read, graph, trial, source["name"])
    job.check_users_files()
    store.keep_record(key, record.save, about)


with task() as job:
    torch.set_num_threads(job.threads)
    store, source = open_store(job.cache, job.params), stored_source(job.input("model"), job.params)
    for reading in job.params["readings"]:
        graph = load(job.named(reading["graph"]) / "graph.npz", Graph)
        trials, ablation = load_all([job.named(reading["walks"])], Trial), reading["ablation"]
        stored = look_up(store, source, graph, trials, ablation, reading["placements"])
        if unread := {key: trial for trial, key, found in stored if not found}:
            done = in_lanes(partial(read_and_keep, graph), reader(), unread)
            list(tqdm(done, source["name"], len(unread), unit="trial"))

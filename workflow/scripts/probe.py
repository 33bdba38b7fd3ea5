import torch
from tqdm import tqdm

from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.core.folders import load_all
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.stored import load_stored
from attention_spectra.llm.trials import probe_trial

with task() as job:
    torch.set_num_threads(job.threads)
    graph = load(job.input("graph") / "graph.npz", Graph)
    source, tokenizer, model = load_stored(job.input("model"), job.params)
    for trial in tqdm(load_all(job.inputs["walks"], Trial), desc=source.name, unit="trial"):
        record = probe_trial(
            model, tokenizer, graph, trial, source.blocks, job.params["batch_size"]
        )
        save(job.output / trial.file_name, record)

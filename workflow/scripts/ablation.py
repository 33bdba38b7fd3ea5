from dataclasses import replace

import torch
from tqdm import tqdm

from adapter import task
from attention_spectra.core.arrays import load, save
from attention_spectra.core.folders import load_all
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.ablation import chosen_heads, neighbour_scores
from attention_spectra.llm.heads import ablated, head_scores
from attention_spectra.llm.stored import load_stored
from attention_spectra.llm.trials import probe_trial

with task() as job:
    torch.set_num_threads(job.threads)
    graph = load(job.input("graph") / "graph.npz", Graph)
    source, tokenizer, model = load_stored(job.input("model"), job.params)
    scores = head_scores(model, tokenizer, derive_seed(job.params["seed"], "head scores"))
    intact, runs = load_all(job.inputs["records"], Record, "clean"), []
    for trial in load_all(job.inputs["walks"], Trial, "clean"):
        scores["neighbour"] = neighbour_scores(intact, trial.placement)
        seed = derive_seed(job.params["seed"], "random heads", trial.placement)
        for name, heads in chosen_heads(scores, job.params["counts"], seed).items():
            runs.append((replace(trial, condition=name, sample_positions=NO_SAMPLE), heads))
    for trial, heads in tqdm(runs, desc=f"{source.name}, ablated", unit="trial"):
        with ablated(model, heads):
            record = probe_trial(
                model, tokenizer, graph, trial, source.blocks, job.params["batch_size"]
            )
        save(job.output / trial.file_name, record)

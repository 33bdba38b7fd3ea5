"""Turns Llama-3.1-8B's published states into records. All are of layer 26."""

import json
from pathlib import Path

import numpy as np

from attention_spectra.core.imported import Imported, Replicate
from attention_spectra.graphs.graph import Graph
from attention_spectra.pipeline.execute.graph_files import input_graph
from attention_spectra.pipeline.execute.imported_records import store_imported
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.fields import Params

WINDOWS = {"windows": 1, "window_width": 200}  # all the tokens of which Arditi has the states


def main(task: Task[Params]) -> None:
    graph, folder = input_graph(task), task.folder_from("download")
    read = token_states if (folder / "sequence.json").exists() else word_means
    store_imported(task.output, read(folder, graph), graph, WINDOWS)


def token_states(folder: Path, graph: Graph) -> Imported:
    """Arditi's states of the last tokens of one walk."""
    with np.load(folder / "pca.npz") as file:
        states = file["activations"]
    words = json.loads((folder / "sequence.json").read_bytes())[-len(states) :]
    nodes = np.array([graph.words.index(word) for word in words])
    return Imported([Replicate(graph.words, nodes, states[None])], walked=True, layer=None)


def word_means(folder: Path, graph: Graph) -> Imported:
    """Kowalyshyn's means over the last 50 of 1400 words. Her nodes are in our order."""
    (path,) = folder.glob("*.npz")
    with np.load(path) as file:
        means, nodes = file["class_means_T1400"], np.flatnonzero(file["present_T1400"])
    return Imported([Replicate(graph.words, nodes, means[None, nodes])], walked=False, layer=None)

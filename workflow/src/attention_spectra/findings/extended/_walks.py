"""Kinds of walk that the designs of several further experiments have in common."""

import math

import numpy as np

from attention_spectra.core.arrays import Ints
from attention_spectra.core.seeds import derive_seed
from attention_spectra.findings.sources import Settings
from attention_spectra.graphs.coverage import context_windows
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.walks import random_walk, shuffled

APPENDED_WORDS = 64  # rounded up to a multiple of the number of nodes


def seed_for(purpose: str, graph: Graph, placement: int, settings: Settings) -> int:
    """These designs derive their own seeds and leave `rng` alone, to keep their stored records."""
    return derive_seed(settings["seed"], purpose, graph.fingerprint, placement)


def walk_count(graph: Graph, settings: Settings) -> int:
    """The number of walks in `settings["walks"]`, where "all" means one for each node."""
    if settings["walks"] == "all":
        return len(graph.words)
    return int(settings["walks"])


def clean_and_shuffled(graph: Graph, length: int, seed: int) -> dict[str, Ints]:
    """A random walk and its shuffled control, by the name of their condition."""
    walk = random_walk(graph, length, seed)
    control = shuffled(walk, len(graph.words), derive_seed(seed, "shuffled"))
    return {"clean": walk, "shuffled": control}


def appended_nodes(nodes: int, length: int, seed: int) -> Ints:
    """Every node equally often, in random order. They take at most half of `length`."""
    rng = np.random.default_rng(derive_seed(seed, "appended"))
    rounds = min(math.ceil(APPENDED_WORDS / nodes), length // (2 * nodes))
    return np.concatenate([rng.permutation(nodes) for _ in range(rounds)])


def walk_and_appended_windows(graph: Graph, walk_length: int, length: int) -> Ints:
    """The walk's last window, and a window over the words appended to it."""
    return np.array([context_windows(walk_length, graph)[-1], [walk_length, length]])

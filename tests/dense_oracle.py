"""The synthetic model's attention maps, written out entry by entry."""

import numpy as np


def dense_maps(graph, walk):
    """(type, k, j) for A, B, O and T."""
    maps = np.zeros((4, len(walk), len(walk)))
    for k, word in enumerate(walk):
        for j in range(k + 1):
            maps[:, k, j] = walk[j] == word, graph.adjacency[word, walk[j]], 1, j == 0
        if not maps[1, k].any():
            maps[1, k, k] = 1
    return maps / maps.sum(axis=-1, keepdims=True)

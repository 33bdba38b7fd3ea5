"""Sums tokens' states by word on the model's device, so that only the sums travel to the CPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attention_spectra.core.arrays import Ints
from attention_spectra.core.pooling import Sums


class Groups:
    """Sums rows of a tensor by group. Row `rows[i]` is in group `labels[i]`, and maybe in others.

    Unlike `index_add_`, this copies no rows, and adds in the same order every time on a GPU.
    """

    def __init__(self, rows: Ints, labels: Ints, count: int, device: torch.device) -> None:
        order = np.argsort(labels, kind="stable")
        self.rows = torch.tensor(rows[order], device=device)
        self.starts = torch.tensor(np.searchsorted(labels[order], np.arange(count)), device=device)

    def sums(self, states: Tensor) -> Tensor:
        return self._reduced(states, "sum")

    def means(self, states: Tensor) -> Tensor:
        """Each group's mean, which is 0 for an empty group."""
        return self._reduced(states, "mean")

    def _reduced(self, states: Tensor, mode: str) -> Tensor:
        flat = states.flatten(1).to(self.rows.device, torch.float32).contiguous()
        reduced = functional.embedding_bag(self.rows, flat, self.starts, mode=mode)
        return reduced.unflatten(1, states.shape[1:])


class Pool:
    """Adds the states of a `batch` of walks to `sums`. `tokens` gives each word's row of states."""

    def __init__(self, sums: Sums, batch: slice, tokens: Ints, device: torch.device) -> None:
        self.sums, self.words = sums, sums.windows[0].words
        self.inside = [tokens[:, window.positions].ravel() for window in sums.windows]
        per_window = 2 * self.words + 1  # groups: by current word, and by previous word or none
        labels = [
            nodes[batch].ravel() + first + index * per_window
            for index, window in enumerate(sums.windows)
            for first, nodes in ((0, window.current), (self.words, window.previous))
        ]
        rows = np.concatenate([np.tile(inside, 2) for inside in self.inside])
        self.groups = Groups(rows, np.concatenate(labels), len(self.inside) * per_window, device)

    def add(self, layer: int, states: Tensor) -> None:
        """Add one layer's states, which are (row, dimension)."""
        sums, states = self.sums, states.float()
        by_word = self.groups.sums(states).unflatten(0, (len(self.inside), -1)).cpu().numpy()
        sums.current[layer] += by_word[:, : self.words]
        sums.previous[layer] += by_word[:, self.words :]
        squares = states.norm(dim=1).cpu().double().square().numpy()
        sums.squares[layer] += [squares[inside].sum() for inside in self.inside]

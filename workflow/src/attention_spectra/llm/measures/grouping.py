"""Sums of tokens' states by word, on the model's device."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attention_spectra.core.arrays import Ints
from attention_spectra.core.pooling import Sums


class Groups:
    """Row `rows[i]` belongs to group `labels[i]`, and may be named again for another.

    Unlike `index_add_`, this copies no rows, and adds in the same order every time on a card.
    """

    def __init__(self, rows: Ints, labels: Ints, count: int, device: torch.device) -> None:
        order = np.argsort(labels, kind="stable")
        self.rows = torch.tensor(rows[order], device=device)
        self.starts = torch.tensor(np.searchsorted(labels[order], np.arange(count)), device=device)

    def sums(self, states: Tensor) -> Tensor:
        return self._reduced(states, "sum")

    def means(self, states: Tensor) -> Tensor:
        """An empty group's is 0."""
        return self._reduced(states, "mean")

    def _reduced(self, states: Tensor, mode: str) -> Tensor:
        flat = states.flatten(1).to(self.rows.device, torch.float32).contiguous()
        found = functional.embedding_bag(self.rows, flat, self.starts, mode=mode)
        return found.unflatten(1, states.shape[1:])


class Pool:
    """Adds the states of a `batch` of walks to `sums`. `tokens` (walk, position) has their rows."""

    def __init__(self, sums: Sums, batch: slice, tokens: Ints, device: torch.device) -> None:
        self.sums, self.words = sums, sums.windows[0].words
        self.inside = [tokens[:, window.positions].ravel() for window in sums.windows]
        each = 2 * self.words + 1  # a window's groups: by current word, and by previous word
        labels = [
            nodes[batch].ravel() + first + index * each
            for index, window in enumerate(sums.windows)
            for first, nodes in ((0, window.current), (self.words, window.previous))
        ]
        rows = np.concatenate([np.tile(inside, 2) for inside in self.inside])
        self.groups = Groups(rows, np.concatenate(labels), len(self.inside) * each, device)

    def add(self, layer: int, states: Tensor) -> None:
        """`states` is (row, dimension)."""
        sums, states = self.sums, states.float()
        found = self.groups.sums(states).unflatten(0, (len(self.inside), -1)).cpu().numpy()
        sums.current[layer] += found[:, : self.words]
        sums.previous[layer] += found[:, self.words :]
        squares = states.norm(dim=1).cpu().double().square().numpy()
        sums.squares[layer] += [squares[inside].sum() for inside in self.inside]

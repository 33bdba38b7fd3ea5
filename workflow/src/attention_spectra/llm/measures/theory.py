"""What arXiv 2507.13540 predicts that an attention head does, as operators on the words' means.

In that paper a head gives a share ρ_A of its attention to the query's own word (type A), ρ_B to
its neighbours in the graph (type B), and the rest evenly to all words. A head's *map* is its mean
attention from each word to each word.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import networkx as nx
import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum

MAX_SWAPS = 5000


def neighbour_law(adjacency: Floats, pi: Floats) -> Floats:
    """D⁻¹W: how type B spreads over a word's neighbours. A self-loop counts as type A."""
    weights = adjacency * (1 - np.eye(len(pi))) * pi
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


def rewired(adjacency: Floats) -> Floats:
    """A control graph with the same degrees and weights, but other edges where there can be any."""
    edges = nx.from_numpy_array(np.triu(adjacency > 0, 1))
    swaps = min(10 * edges.number_of_edges(), MAX_SWAPS)
    with suppress(nx.NetworkXException):
        nx.double_edge_swap(edges, swaps, max_tries=20 * swaps, seed=0)
    weights = np.triu(nx.to_numpy_array(edges))
    weights[weights > 0] = adjacency[np.triu(adjacency > 0, 1)]
    return np.asarray(weights + weights.T)


class Subspace:
    """The linear combinations of the rows of a `basis`, which is (…, few, n)."""

    def __init__(self, basis: Tensor) -> None:
        inverse = torch.linalg.pinv((basis @ basis.mT).cpu(), rtol=1e-6, hermitian=True)
        self.basis, self.inverse = basis, inverse.to(basis.device)

    def misfit(self, rows: Tensor) -> Tensor:
        """The residuals of the least-squares fit to `rows`, which are (…, row, n)."""
        return rows - rows @ self.basis.mT @ self.inverse @ self.basis


@dataclass(frozen=True)
class Theory:
    """A graph's operators, for one window of a walk."""

    to_modes: Tensor  # (mode, word): from word means to each mode's part, as `mode_power` has it
    low: slice  # the low modes
    frequency: Tensor  # (word): in the window
    pi: Tensor  # (word): the walk's stationary distribution
    neighbours: Tensor  # (word, word): `neighbour_law`
    rewired: Tensor  # the same on the control graph

    @classmethod
    def of(cls, graph: Graph, counts: Ints, device: torch.device | None = None) -> Self:
        """`counts` says how often each word occurs in the window."""
        modes, present = spectrum(graph), counts > 0
        degrees = modes.degrees * present
        centring = np.diag(present * 1.0) - np.outer(present, degrees / degrees.sum())
        to_modes = modes.eigenvectors.T * np.sqrt(degrees) @ centring
        to_modes[0] = 0
        laws = (neighbour_law(a, modes.pi) for a in (graph.flow, rewired(graph.flow)))
        first, *others = (
            torch.tensor(x, dtype=torch.float32, device=device)
            for x in (to_modes, counts / counts.sum(), modes.pi, *laws)
        )
        return cls(first, modes.low, *others)

    @cached_property
    def _present(self) -> Tensor:
        return self.frequency.nonzero().flatten()

    @cached_property
    def _papers_maps(self) -> Subspace:
        words = len(self.pi)
        parts = (
            torch.eye(words, device=self.pi.device),
            self.neighbours,
            self.pi.expand(words, -1),
        )
        return Subspace(torch.stack(parts)[:, self._present].flatten(1))

    def papers_rows(self, nodes: Tensor) -> Subspace:
        """For each of these words, the mixtures of itself, its neighbours and all words."""
        itself = torch.nn.functional.one_hot(nodes, len(self.pi)).float()
        return Subspace(torch.stack([itself, self.neighbours[nodes], self.pi.expand_as(itself)], 1))

    def mixture(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        """Estimate each head's ρ_A and ρ_B from its map. `maps` is (head, word, word).

        Each is the head's share on that type, less what an even spread of the rest gives the type.
        """
        adjacent = (self.neighbours > 0).float()
        same = maps.diagonal(0, 1, 2) @ self.frequency
        near = (maps * adjacent).sum(-1) @ self.frequency
        even_same, even_near = self.pi @ self.frequency, adjacent @ self.pi @ self.frequency
        room, rest = 1 - even_same - even_near, maps.sum(-1) @ self.frequency - same - near
        even = torch.where(room > 1e-6, rest / room, 0)
        return same - even * even_same, near - even * even_near

    def predicted_outputs(self, maps: Tensor, values: Tensor) -> Tensor:
        """Each of the `PREDICTIONS` of the heads' outputs, as (prediction, head, word, dimension).

        `values` has each head's mean value vector of each word.
        """
        rho_a, rho_b = (rho[:, None, None] for rho in self.mixture(maps))
        same_word_only = rho_a * values
        paper = same_word_only + rho_b * (self.neighbours @ values)
        on_rewired = same_word_only + rho_b * (self.rewired @ values)
        return torch.stack([maps @ values, paper, same_word_only, on_rewired])

    def map_fit(self, maps: Tensor) -> Tensor:
        """By head, the R² of the best mixture of the same word, neighbours and all words."""
        measured = maps.index_select(1, self._present).flatten(1)
        misfit = self._papers_maps.misfit(measured).square().sum(1)
        return 1 - misfit / (measured - measured.mean(1, keepdim=True)).square().sum(1)

    def head_gains(self, before: Tensor, added: Tensor, overlaps: Tensor) -> Tensor:
        """The change in the log-odds of the low modes' power, shared out exactly among heads.

        `before` and `added` are (mode, dimension). `overlaps` (head, mode) is each head's inner
        product with 2 · before + added, which is its part of the change in that mode's power.
        """
        gains = []
        for part in (self.low, slice(self.low.stop, None)):
            old, new = (x[part].square().sum() for x in (before, before + added))
            change = new / old - 1
            per_power = torch.where(change.abs() > 1e-6, change.log1p() / change, 1) / old
            gains.append(overlaps[:, part].sum(1) * per_power)
        return gains[0] - gains[1]

"""Measures the share of each head's attention that goes to each type of token.

arXiv 2507.13540 has the types A (the query's own word), B (its neighbours in the graph) and T (the
attention sink). Each share comes with a *null*: the share of a head that attends to the query and
the previous word as much as this one does, and spreads the rest evenly, blind to the words. A
stricter null also keeps the head's mass at every other distance: see `blind_head.py`.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attention_spectra.core.arrays import Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.attention import AttentionCall
from attention_spectra.llm.engine.kernels import Masses, TokenTypes, Visibility
from attention_spectra.llm.measures.blind_head import BlindHeads

SAME, NEIGHBOUR, PREDECESSOR, ANY_WORD = range(4)


def node_relations(graph: Graph) -> Tensor:
    """The table of which node is of which type for which, as (query's node, type, key's node).

    A word is never its own neighbour, even along a self-loop. A neighbour with arrows both ways is
    half a predecessor. The last node stands for tokens that are no word, and is of no type.
    """
    words = len(graph.words)
    same = torch.eye(words)
    successors = torch.from_numpy(graph.adjacency > 0) * (1 - same)
    arrows = successors + successors.T
    by_type = [same, arrows.sign(), successors.T / arrows.clamp(min=1), torch.ones(words, words)]
    return functional.pad(torch.stack(by_type, 1), (0, 1, 0, 0, 0, 1))


def blind_types(types: TokenTypes, visibility: Visibility) -> Tensor:
    """How a unit of a query's attention divides among the types, as (walk, place, token, type).

    The three places are its own token, the previous word, and evenly all other visible words.
    """
    nodes, words = types.nodes, torch.arange(types.words, device=types.nodes.device)
    first = visibility.first.to(nodes.device)
    counts_before = functional.pad((nodes[..., None] == words).float(), (0, 0, 1, 0)).cumsum_(1)
    others = counts_before[:, types.previous.maximum(first)] - counts_before[:, first]
    on_others = types.by_type(others[:, None])[:, 0] / others.sum(-1, keepdim=True).clamp(min=1)
    on_itself = types.relations[nodes, :, nodes]
    on_previous = types.relations[nodes, :, nodes[:, types.previous]]
    return torch.stack([on_itself, on_previous, on_others], 1)


class Shares:
    """Sums the heads' attention by type over all the words of some walks, batch by batch."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        # For each block, each batch's sums as (measured, null or stricter null; head; type).
        self.sums: dict[int, list[Tensor]] = defaultdict(list)

    def begin(self, types: TokenTypes, word_tokens: Ints) -> None:
        """Start a batch. Only the attention of the queries at `word_tokens` counts."""
        self.types, self.word_tokens = types, word_tokens
        self.blind_heads: BlindHeads | None = None
        self.is_counted = types.relations.new_zeros(types.nodes.shape[1])
        self.is_counted[torch.from_numpy(word_tokens)] = 1
        self.blind: dict[tuple[Visibility, torch.device], Tensor] = {}  # most blocks share one

    def add(self, call: AttentionCall, masses: Masses) -> None:
        device, visibility = masses.sink.device, call.visibility
        self.blind_heads = self.blind_heads or BlindHeads(self.types, self.word_tokens)
        if (visibility, device) not in self.blind:
            blind = blind_types(self.types.to(device), visibility)
            self.blind[visibility, device] = blind
        on_others = masses.typed[..., ANY_WORD] - masses.itself - masses.previous
        at_itself, at_previous, at_others = self.blind[visibility, device].unbind(1)
        near, far = masses.itself @ at_itself + masses.previous @ at_previous, on_others @ at_others
        by_distance = far[..., ANY_WORD, None] * self.blind_heads.far_types(call)
        # A query that is no word has no mass on any type, but it may have some on a sink.
        on_sinks = (masses.sink @ self.is_counted.to(device))[..., None]
        kinds = (masses.typed.sum(2), near + far, near + by_distance)
        with_sinks = [torch.cat([by_type, on_sinks], -1) for by_type in kinds]
        self.sums[call.block].append(torch.stack(with_sinks).sum(1))

    def fields(self, words: int, directed: bool) -> dict[str, Any]:
        """The record's fields, as means over `words` queries. A head that never ran has NaN."""
        if not self.sums:
            return {}
        totals = {b: torch.stack(batches).cpu().double().sum(0) for b, batches in self.sums.items()}
        _, heads, type_count = max(total.shape for total in totals.values())
        shares = np.full((3, self.blocks, heads, type_count), np.nan)
        for block, total in totals.items():
            shares[:, block, : total.shape[1]] = total.numpy() / words
        measured, null, blind = shares[..., [SAME, NEIGHBOUR, -1]]  # the sinks come last
        fields = {"attention_share": measured, "attention_null": null, "attention_blind": blind}
        if directed:
            on_predecessors = shares[..., PREDECESSOR]
            on_successors = shares[..., NEIGHBOUR] - on_predecessors
            measured, null, _ = np.stack([on_predecessors, on_successors], -1)
            fields |= {"attention_direction": measured, "direction_null": null}
        return fields

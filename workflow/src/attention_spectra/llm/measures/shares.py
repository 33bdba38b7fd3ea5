"""Each head's attention on types A, B and T, and the same for a head blind to the words."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attention_spectra.core.arrays import Ints
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.kernels import Masses, Typing, Visibility

SAME, NEIGHBOUR, PREDECESSOR, ANY_WORD = range(4)


def node_relations(graph: Graph) -> Tensor:
    """(query's node, type, key's node). A word's own occurrences are no neighbours, even along a
    self-loop. A neighbour with arrows both ways is half a predecessor."""
    words = len(graph.words)
    same = torch.eye(words)
    successors = torch.from_numpy(graph.adjacency > 0) * (1 - same)
    arrows = successors + successors.T
    types = [same, arrows.sign(), successors.T / arrows.clamp(min=1), torch.ones(words, words)]
    return functional.pad(torch.stack(types, 1), (0, 1, 0, 0, 0, 1))


def blind_types(typing: Typing, visibility: Visibility) -> Tensor:
    """What a unit of a query's mass adds to each type, as (walk, place, token, type), in three
    places: on its own token, on the previous word, and evenly on the other visible words."""
    nodes, words = typing.nodes, torch.arange(typing.words, device=typing.nodes.device)
    first = visibility.first.to(nodes.device)
    before = functional.pad((nodes[..., None] == words).float(), (0, 0, 1, 0)).cumsum_(1)
    others = before[:, typing.previous.maximum(first)] - before[:, first]
    spread = typing.of_words(others[:, None])[:, 0] / others.sum(-1, keepdim=True).clamp(min=1)
    own, previous = (typing.relations[nodes, :, x] for x in (nodes, nodes[:, typing.previous]))
    return torch.stack([own, previous, spread], 1)


class Shares:
    """Sums over the words of a request's walks, batch by batch."""

    def __init__(self, blocks: int) -> None:
        self.blocks = blocks
        self.sums: dict[int, list[Tensor]] = defaultdict(list)  # (measured or null, head, type)

    def begin(self, typing: Typing, words: Ints) -> None:
        """`words` are the batch's tokens whose attention counts."""
        self.typing, self.counted = typing, typing.relations.new_zeros(typing.nodes.shape[1])
        self.counted[torch.from_numpy(words)] = 1
        self.blind: dict[tuple[Visibility, torch.device], Tensor] = {}

    def add(self, block: int, visibility: Visibility, masses: Masses) -> None:
        """A query that is no word has no types, but it may attend to a sink."""
        if (seen := (visibility, masses.sink.device)) not in self.blind:
            self.blind[seen] = blind_types(self.typing.to(seen[1]), visibility).flatten(1, 2)
        rest = masses.typed[..., ANY_WORD] - masses.own - masses.previous
        null = torch.cat([masses.own, masses.previous, rest], -1) @ self.blind[seen]
        sink = masses.sink @ self.counted.to(seen[1])
        shares = [torch.cat([own, sink[..., None]], -1) for own in (masses.typed.sum(2), null)]
        self.sums[block].append(torch.stack(shares).sum(1))

    def fields(self, words: int, directed: bool) -> dict[str, Any]:
        """Those of a record. They are NaN for a block, or a head, that never attended."""
        if not self.sums:
            return {}
        sums = {block: torch.stack(own).cpu().double().sum(0) for block, own in self.sums.items()}
        _, heads, types = max(own.shape for own in sums.values())
        shares = np.full((2, self.blocks, heads, types), np.nan)
        for block, own in sums.items():
            shares[:, block, : own.shape[1]] = own.numpy() / words
        measured, null = shares[..., [SAME, NEIGHBOUR, -1]]
        fields = {"attention_share": measured, "attention_null": null}
        if directed:
            before = shares[..., PREDECESSOR]
            measured, null = np.stack([before, shares[..., NEIGHBOUR] - before], -1)
            fields |= {"attention_direction": measured, "direction_null": null}
        return fields

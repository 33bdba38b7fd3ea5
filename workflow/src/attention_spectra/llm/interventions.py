"""Changes to a running model: the paper's attention in place of its own, and modes taken out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.llm.engine.anatomy import blocks_of, token_streams
from attention_spectra.llm.engine.attention import Call
from attention_spectra.llm.engine.kernels import GPU_ROWS, Typing


def papers_attention(
    call: Call, typing: Typing, sinks: Mapping[int, float], shares: Floats, neighbours: bool
) -> Tensor:
    """Each head spreads its `shares` (head; A, B, T) evenly within those types, and the rest over
    the other words. Without `neighbours`, B is not told from the others.

    A type of which a token sees nothing yet gives its share to the others. Where the model has
    learned sinks, they take type T's share, and so it adds nothing.
    """
    value, device = call.value.float(), call.value.device
    typing, (walks, groups, tokens, width) = typing.to(device), value.shape
    same, near, sink = torch.tensor(shares[: call.query.shape[1]]).float().to(device).T
    rest = (1 - same - near - sink).clamp(min=0) + (0 if neighbours else near)
    rho = torch.stack([same, near * neighbours, sink, rest]) + 1e-9  # (type, head)
    on_sink = value.new_zeros(tokens)
    for token in typing.sinks:
        on_sink[token] = sinks.get(token, 1e-9)

    output = call.query.new_empty(walks, tokens, rho.shape[1], width)
    for rows, columns in call.visibility.spans(GPU_ROWS // 4):
        own, adjacent = typing.between(rows, columns).unbind(2)[:2]
        adjacent = adjacent * neighbours
        other = (on_sink[columns] == 0) * (1 - own - adjacent)
        members = torch.stack([own, adjacent, on_sink[columns].expand_as(own), other], 2)
        members *= ~call.visibility.hidden(rows, columns, device)[:, None]
        sizes = members.sum(-1, keepdim=True)  # (walk, query, type, 1)
        evenly = (members / sizes.clamp(min=1e-30)).flatten(1, 2)
        means = evenly @ value[:, :, columns].transpose(1, 2).flatten(2)
        weights = rho * (sizes > 0)
        total = weights.sum(2, keepdim=True)
        if call.sink_logits is not None:
            weights[:, :, 2] = 0
            total = weights.sum(2, keepdim=True) + rho[2]
        weights = (weights / total).unflatten(-1, (groups, -1))
        by_type = means.view(*sizes.shape[:3], groups, width)
        output[:, rows] = torch.einsum("wqtgh,wqtgd->wqghd", weights, by_type).flatten(2, 3)
    return output


def mode_directions(means: Floats, graph: Graph, kind: str, seed: int) -> Floats:
    """Orthonormal columns: the feature directions that carry some modes of these word `means`.

    `low` modes, as many of the highest (`high`, to the end of a tie), or as many `random` mixtures.
    """
    modes = spectrum(graph)
    centred = np.nan_to_num(means - np.nanmean(means, axis=0))
    centred -= modes.degrees @ centred / modes.degrees.sum()
    parts, count = (modes.eigenvectors.T * np.sqrt(modes.degrees)) @ centred, modes.low.stop - 1
    highest = next(tie[0] for tie in modes.ties if len(parts) - count in tie)
    mixtures = np.random.default_rng(seed).standard_normal((count, len(parts) - 1))
    chosen = {"low": parts[modes.low], "high": parts[highest:], "random": mixtures @ parts[1:]}
    return np.asarray(np.linalg.qr(chosen[kind].T)[0])


@contextmanager
def without_directions(
    model: Any, layer: int, directions: Floats, centre: Floats, opening: int
) -> Iterator[None]:
    """Along these directions, every state of the layer but the `opening` ones equals `centre`."""

    def remove(_block: Any, _inputs: Any, output: Any) -> None:
        passed = output if isinstance(output, Tensor) else output[0]
        states = token_streams(model.config, passed)[:, opening:]
        basis, mean = (torch.tensor(x).float().to(states.device) for x in (directions, centre))
        states -= ((states.float() - mean) @ basis @ basis.T).to(states.dtype)

    with blocks_of(model)[layer - 1].register_forward_hook(remove):
        yield

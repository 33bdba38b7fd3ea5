"""Carries out three interventions: idealised attention, removing modes, and a user's edit."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.llm.engine.anatomy import blocks_of, token_streams
from attention_spectra.llm.engine.attention import AttentionCall
from attention_spectra.llm.engine.kernels import GPU_ROWS, TokenTypes


def papers_attention(
    call: AttentionCall,
    types: TokenTypes,
    sinks: Mapping[int, float],
    shares: Floats,
    neighbours: bool,
) -> Tensor:
    """The output of the attention that arXiv 2507.13540 assumes, in place of a block's own.

    Each head spreads its `shares` (head, type) evenly over the tokens of each type: the same word,
    its neighbours, and the `sinks`. The rest goes to the other words, which include the neighbours
    unless `neighbours` is true. A type of which a token sees nothing yet gives its share to the
    others. If the model has learned sinks, they take the sinks' share, which then adds nothing.
    """
    value, device = call.value.float(), call.value.device
    types = types.to(device)
    walks, groups, tokens, width = value.shape
    to_same, to_neighbours, to_sinks = (
        torch.tensor(shares[: call.query.shape[1]]).float().to(device).T
    )
    to_others = (1 - to_same - to_neighbours - to_sinks).clamp(min=0)
    if not neighbours:
        to_others, to_neighbours = to_others + to_neighbours, torch.zeros_like(to_neighbours)
    rho = torch.stack([to_same, to_neighbours, to_sinks, to_others]) + 1e-9  # (type, head)
    sink_weights = value.new_zeros(tokens)
    for token in types.sinks:
        sink_weights[token] = sinks.get(token, 1e-9)

    output = call.query.new_empty(walks, tokens, rho.shape[1], width)
    for rows, columns in call.visibility.spans(GPU_ROWS // 4):
        same, adjacent = types.between(rows, columns).unbind(2)[:2]
        if not neighbours:
            adjacent = torch.zeros_like(adjacent)
        other = (sink_weights[columns] == 0) * (1 - same - adjacent)
        members = torch.stack([same, adjacent, sink_weights[columns].expand_as(same), other], 2)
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
    """The directions that carry some of the graph's modes in the words' `means`, as columns.

    `kind` is "low" for the low modes, "high" for as many of the highest (and any that tie with
    them), or "random" for as many random mixtures of all. The columns are orthonormal.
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
    """Hold a layer's states at `centre` along the `directions`, after the `opening` tokens."""

    def remove(_block: Any, _inputs: Any, output: Any) -> None:
        passed = output if isinstance(output, Tensor) else output[0]
        states = token_streams(model.config, passed)[:, opening:]
        basis, mean = (torch.tensor(x).float().to(states.device) for x in (directions, centre))
        states -= ((states.float() - mean) @ basis @ basis.T).to(states.dtype)

    with blocks_of(model)[layer - 1].register_forward_hook(remove):
        yield


@contextmanager
def editing_states(
    model: Any, layer: int, function: Callable[[Any, Any], Any], walks: Ints, word_tokens: Ints
) -> Iterator[None]:
    """Pass a layer's states at the `word_tokens` through `function`, one walk at a time.

    If the model has several residual streams, the function gets their mean, and all move with it.
    """

    def edit(passed: Any) -> None:
        streams = token_streams(model.config, passed if isinstance(passed, Tensor) else passed[0])
        tokens = torch.from_numpy(word_tokens).to(streams.device)
        for of_walk, walk in zip(streams, walks, strict=True):
            old = of_walk[tokens].float()  # (position, stream, dimension)
            mean = old.mean(1)
            new = _checked_states(
                function(mean.clone(), walk.copy()), mean, function, streams.dtype
            )
            of_walk[tokens] = (old - mean[:, None] + new[:, None]).to(streams.dtype)

    def before(_block: Any, args: Any, kwargs: Any) -> None:
        edit(args[0] if args else kwargs["hidden_states"])

    blocks = blocks_of(model)
    if layer == 0:
        hook = blocks[0].register_forward_pre_hook(before, with_kwargs=True)
    else:
        hook = blocks[layer - 1].register_forward_hook(lambda _block, _args, output: edit(output))
    with hook:
        yield


def _checked_states(returned: Any, old: Tensor, function: Any, dtype: torch.dtype) -> Tensor:
    """What the user's function returned, as a tensor like `old`. The model runs in `dtype`."""
    culprit = (
        f"edit_states: the function `{getattr(function, '__name__', type(function).__name__)}`"
    )
    if not isinstance(returned, Tensor | np.ndarray):
        raise InputError(f"{culprit} returned {type(returned).__name__}: return the new states")
    if returned.shape != old.shape:
        raise InputError(
            f"{culprit} returned the shape {tuple(returned.shape)}: return that of the states "
            f"which it is given, {tuple(old.shape)} for (position, width)"
        )
    new = torch.as_tensor(returned).to(old.device, old.dtype)
    is_finite = new.to(dtype).isfinite().all(dim=1)
    if not is_finite.all() and old.isfinite().all():
        position = int(is_finite.cpu().int().argmin())
        raise InputError(
            f"{culprit} returned NaN or infinity, first at position {position}: return finite "
            f"states that fit {dtype}"
        )
    return new

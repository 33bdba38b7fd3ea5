"""Scores attention heads as induction or previous-token heads, and switches heads off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError
from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.llm.engine.agreement import TOKENS, check_against_eager
from attention_spectra.llm.engine.anatomy import (
    blocks_of,
    context_tokens,
    input_device,
    projection_of,
    unmeasurable,
)
from attention_spectra.llm.engine.attention import AttentionCall, limitations, replacing_attention
from attention_spectra.llm.engine.forward import run_decoder
from attention_spectra.llm.text.tokens import opening_tokens

PERIOD = 50
SEQUENCES = 8


def repeated_tokens(model: Any, tokenizer: Any, seed: int) -> tuple[Tensor, int]:
    """Return sequences of distinct random tokens that are then repeated, and their period."""
    opening = opening_tokens(tokenizer)
    known = min(len(tokenizer), len(model.get_input_embeddings().weight))
    ordinary = np.setdiff1d(np.arange(known), tokenizer.all_special_ids)
    period = min(PERIOD, len(ordinary), (context_tokens(model.config) - len(opening)) // 2)
    random = np.random.default_rng(seed)
    halves = [random.choice(ordinary, period, replace=False).tolist() for _ in range(SEQUENCES)]
    return torch.tensor([[*opening, *half, *half] for half in halves]), period


@torch.no_grad()
def head_scores(model: Any, tokenizer: Any, seed: int) -> dict[str, Floats]:
    """Each head's mean attention over the repeated half of random sequences, as (block, head).

    `induction` is that on the token after the current token's first occurrence, and
    `previous_token` that on the token before the current one. A block without attention has NaN.
    """
    sequences, period = repeated_tokens(model, tokenizer, seed)
    distances = {"induction": period - 1, "previous_token": 1}
    heads, rows = head_counts(model), torch.arange(sequences.shape[1])
    sums = np.full((len(distances), len(blocks_of(model)), max(heads.values())), np.nan, np.float32)
    for block, count in heads.items():
        sums[:, block, :count] = 0

    def attend(call: AttentionCall) -> Tensor:
        weights = call.weights(rows).cpu()  # the sequences are short, so whole maps are small
        for total, distance in zip(sums, distances.values(), strict=True):
            scores = weights.diagonal(-distance, -2, -1)[..., -period:].mean(-1)
            total[call.block, : len(scores)] += scores.numpy()
        return call.attend()[0]

    for ids in sequences.to(input_device(model)):
        with replacing_attention(model, attend):
            run_decoder(model, ids[None], lambda *_: None)
    return dict(zip(distances, sums / len(sequences), strict=True))


def head_counts(model: Any) -> dict[int, int]:
    """The number of heads of each block that attends."""
    tokens = torch.arange(min(TOKENS, len(model.get_input_embeddings().weight)))
    if not (heads := check_against_eager(model, tokens[None].to(input_device(model)))):
        raise InputError(f"heads: {limitations(model)['no_attention']}: choose another model")
    return heads


def output_projection(model: Any, block: int) -> nn.Module:
    if (projection := projection_of(blocks_of(model)[block])) is not None:
        return projection
    raise unmeasurable(model.config, "the projection that joins its heads is not a known one")


@contextmanager
def ablated(
    model: Any,
    heads: Sequence[tuple[int, int]],
    to_mean: bool = False,
    opening: int = OPENING_TOKENS,
) -> Iterator[None]:
    """A context in which these (block, head) pairs, counted from 0, add nothing to the states.

    With `to_mean` they add their mean over the walk instead. They then stay intact on the first
    `opening` tokens, where attention sinks form.
    """
    with ablating(model, heads, to_mean, opening, head_counts(model) if len(heads) else {}):
        yield


@contextmanager
def ablating(
    model: Any,
    heads: Sequence[tuple[int, int]],
    to_mean: bool,
    opening: int,
    counts: dict[int, int],
) -> Iterator[None]:
    """The same, given the model's `head_counts`. Finding those may take a forward pass."""
    by_block = defaultdict(list)
    for block, head in heads:
        if not 0 <= head < counts.get(block, 0):
            raise InputError(
                f"heads: there is no head ({block}, {head}): the blocks that attend are "
                f"{', '.join(map(str, counts))}, and heads run from 0 to {max(counts.values()) - 1}"
            )
        by_block[int(block)].append(int(head))

    def ablate(block: int, _projection: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        by_head = inputs[0].unflatten(-1, (counts[block], -1)).clone()
        for head in by_block[block]:
            if to_mean:
                by_head[:, opening:, head] = by_head[:, opening:, head].mean(1, keepdim=True)
            else:
                by_head[:, :, head] = 0
        return by_head.flatten(-2)

    with ExitStack() as hooks:
        for block in by_block:
            projection = output_projection(model, block)
            hooks.enter_context(projection.register_forward_pre_hook(partial(ablate, block)))
        yield

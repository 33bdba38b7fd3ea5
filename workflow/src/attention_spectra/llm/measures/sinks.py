"""Finds the sinks: opening tokens on which heads park the attention that they have no use for.

It is often the BOS token, but in some models the first word. Such a token's state is huge, and says
nothing of its word.
"""

from typing import Any

import torch
from torch import Tensor

from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.llm.engine.attention import Call, attending
from attention_spectra.llm.engine.forward import run_decoder

TOKENS = 32  # that are read to find them; the second half's attention is measured
# Where an even spread gives a token 0.04, a sink gets this much of most queries' attention, in this
# share of the heads. A token that only some words seek is none.
SINK_SHARE, OF_HEADS = 0.15, 0.4


def find_sinks(model: Any, ids: Tensor) -> dict[int, float]:
    """By token of `ids` (1, token): the share of attention that it draws."""
    half, received = ids.shape[1] // 2, []

    def attend(call: Call) -> Tensor:
        weights = call.weights(torch.arange(half, ids.shape[1]))
        received.append(weights[..., : min(half, OPENING_TOKENS)].cpu().median(1).values)
        return call.attend()[0]

    if half < OPENING_TOKENS:  # in so short a context, every token draws much
        return {}
    with attending(model, attend):
        run_decoder(model, ids, lambda *_: None)
    if not received:
        return {}
    by_token = torch.cat(received).T
    drawn = (by_token > SINK_SHARE).float().mean(1) >= OF_HEADS
    return {token: float(by_token[token].mean()) for token in range(len(drawn)) if drawn[token]}

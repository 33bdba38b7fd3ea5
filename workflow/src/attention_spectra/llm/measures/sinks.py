"""Finds a model's attention sinks: opening tokens on which heads park attention they do not need.

The sink is often the BOS token, but in some models the first word. Its state is huge and says
nothing of its word, so it is left out of every mean.
"""

from typing import Any

import torch
from torch import Tensor

from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.llm.engine.attention import AttentionCall, replacing_attention
from attention_spectra.llm.engine.forward import run_decoder

TOKENS = 32  # are read to find the sinks, and the attention of their second half is measured
# Where an even spread gives a token 0.04, a sink gets this much of most queries' attention, in this
# share of the heads. A token that only some words seek is none.
SINK_SHARE, OF_HEADS = 0.15, 0.4


def find_sinks(model: Any, ids: Tensor) -> dict[int, float]:
    """Return the position of each sink in `ids` (1, token), with its mean share of attention."""
    half, received = ids.shape[1] // 2, []

    def attend(call: AttentionCall) -> Tensor:
        weights = call.weights(torch.arange(half, ids.shape[1]))
        received.append(weights[..., : min(half, OPENING_TOKENS)].cpu().median(1).values)
        return call.attend()[0]

    if half < OPENING_TOKENS:  # in so short a context, every token draws much
        return {}
    with replacing_attention(model, attend):
        run_decoder(model, ids, lambda *_: None)
    if not received:
        return {}
    by_token = torch.cat(received).T
    is_sink = (by_token > SINK_SHARE).float().mean(1) >= OF_HEADS
    return {token: float(by_token[token].mean()) for token in range(len(is_sink)) if is_sink[token]}

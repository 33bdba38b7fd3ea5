"""The probe's kernels in place of a model's attention, through transformers' own interfaces."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import causal_mask_function

from attention_spectra.llm.anatomy import evaluating, unmeasurable
from attention_spectra.llm.kernels import (
    GPU_ROWS,
    Masses,
    Typing,
    Visibility,
    blocked_attention,
    can_fuse,
    fused_attention,
)
from attention_spectra.llm.shares import BlindTypes, blind_types, summed_shares

NAME = "attention_spectra"
# Models pass these along, but they play no part in the attention itself.
BYSTANDERS = {"position_ids", "cache_position", "input_ids"}

_current: ContextVar[tuple[Any, Typing | None, Callable[[Masses, Visibility], None]]]
_current = ContextVar(NAME)


def _visibility(
    *, mask_function: Callable[..., Tensor], kv_length: int, device: torch.device, **_: Any
) -> Visibility:
    """The model's own rule for its mask, evaluated a few rows at a time."""
    positions = torch.arange(kv_length, device=device)
    if mask_function is causal_mask_function:
        return Visibility(torch.zeros_like(positions), [0] * kv_length)
    zero = positions[:1, None]
    firsts = []
    for queries in positions[:, None].split(GPU_ROWS):
        seen = mask_function(zero, zero, queries, positions[None]).expand(len(queries), kv_length)
        firsts.append(queries + 1 - seen.sum(-1, keepdim=True))
        if not torch.equal(seen, (positions >= firsts[-1]) & (positions <= queries)):
            raise unmeasurable(_current.get()[0], "its mask is not a causal window")
    first = torch.cat(firsts).flatten()
    return Visibility(first, first.tolist())


def _attend(
    module: torch.nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Any,
    scaling: float | None = None,
    softcap: float | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    config, typing, report = _current.get()
    extras = sorted({name for name, x in options.items() if isinstance(x, Tensor)} - BYSTANDERS)
    if extras:
        raise unmeasurable(config, f"its attention takes further terms ({', '.join(extras)})")
    if not isinstance(attention_mask, Visibility) or query.shape[2] != key.shape[2]:
        raise unmeasurable(config, "it builds its own attention mask")
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    typing = typing and typing.to(query.device)
    if can_fuse(query, value, attention_mask, softcap):
        output, masses = fused_attention(query, key, value, scale, typing)
    else:
        output, masses = blocked_attention(
            query, key, value, attention_mask, scale, softcap, typing
        )
    if masses is not None:
        report(masses, attention_mask)
    return output, None


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, _visibility)


@contextmanager
def measured_attention(
    model: Any, typing: Typing | None = None, first_word: int = 0
) -> Iterator[list[Tensor]]:
    """Yields a list that gains the `summed_shares` of each attention call, given a `typing`."""
    shares: list[Tensor] = []
    blind: dict[tuple[Visibility, torch.device], BlindTypes] = {}

    def report(masses: Masses, visibility: Visibility) -> None:
        assert typing is not None
        device = masses.sink.device
        if (visibility, device) not in blind:
            blind[visibility, device] = blind_types(typing.to(device), visibility)
        shares.append(summed_shares(masses, blind[visibility, device], first_word))

    token = _current.set((model.config, typing, report))
    try:
        with evaluating(model, NAME):
            yield shares
    finally:
        _current.reset(token)

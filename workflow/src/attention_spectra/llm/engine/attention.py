"""The probe's kernels in place of a model's attention, through transformers' own interfaces."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import causal_mask_function

from attention_spectra.core.errors import InputError
from attention_spectra.llm.engine.anatomy import blocks_of, evaluating
from attention_spectra.llm.engine.cpu import softmax_in_place
from attention_spectra.llm.engine.kernels import (
    GPU_ROWS,
    Masses,
    Typing,
    Visibility,
    blocked_attention,
    can_fuse,
    fused_attention,
)

NAME = "attention_spectra"
# Models pass these along, but they play no part in the attention itself.
BYSTANDERS = {"position_ids", "cache_position", "input_ids"}

# By model: what its last examination found that it cannot give, and why. It goes into a record's
# `source`, where `Record.require` explains the keys.
_gaps: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


class Unfollowed(InputError):
    """The model's attention is not one that the probe's kernels compute."""

    def __init__(self, reason: str) -> None:
        self.reason = f"the model's attention cannot be followed, as {reason}"
        super().__init__(self.reason)


def gaps(model: Any) -> dict[str, str]:
    return _gaps.setdefault(model, {})


@dataclass(frozen=True)
class Call:
    """What a block hands to its attention. The shapes are those of `kernels`."""

    block: int
    query: Tensor
    key: Tensor
    value: Tensor
    visibility: Visibility
    scale: float
    softcap: float | None
    sink_logits: Tensor | None = None  # (head): learned, and in the softmax, but of no token

    def attend(self, typing: Typing | None = None) -> tuple[Tensor, Masses | None]:
        """The mass on a learned sink is of type T."""
        output, masses = self._among_tokens(typing)
        if self.sink_logits is None:
            return output, masses
        runs = torch.arange(self.query.shape[2]).split(GPU_ROWS // 4)
        kept = torch.stack(  # (walk, head, token)
            [
                torch.cat([self._on_tokens(self._scores(rows, walk)) for rows in runs], 1)
                for walk in range(len(self.query))
            ]
        )
        return (output * kept.mT[..., None]).to(output.dtype), masses and replace(
            masses,
            typed=masses.typed * kept[..., None],
            sink=masses.sink * kept + 1 - kept,
            own=masses.own * kept,
            previous=masses.previous * kept,
            by_word=None if masses.by_word is None else masses.by_word * kept[..., None],
        )

    def _on_tokens(self, scores: Tensor) -> Tensor:
        """The share of each head's and query's attention that the learned sink leaves."""
        assert self.sink_logits is not None
        return (scores.logsumexp(-1) - self.sink_logits.float()[:, None]).sigmoid()

    def _among_tokens(self, typing: Typing | None) -> tuple[Tensor, Masses | None]:
        tensors, typing = (self.query, self.key, self.value), typing and typing.to(self.key.device)
        words = typing.words if typing else 0
        if can_fuse(self.query, self.value, self.visibility, self.softcap, words):
            return fused_attention(*tensors, self.scale, typing)
        return blocked_attention(*tensors, self.visibility, self.scale, self.softcap, typing)

    def weights(self, rows: Tensor, walk: int = 0) -> Tensor:
        """A few queries' attention, as (head, query, key), in float32."""
        scores = self._scores(rows, walk)
        if self.sink_logits is None:
            return softmax_in_place(scores)
        return scores.softmax(-1) * self._on_tokens(scores)[..., None]

    def _scores(self, rows: Tensor, walk: int) -> Tensor:
        keys, rows = self.key[walk].float(), rows.to(self.key.device)
        queries = self.query[walk][:, rows].float() * self.scale
        scores = queries.reshape(len(keys), -1, keys.shape[-1]) @ keys.mT
        if self.softcap:
            scores.div_(self.softcap).tanh_().mul_(self.softcap)
        at, first = torch.arange(keys.shape[1], device=keys.device), self.visibility.first
        hidden = (at > rows[:, None]) | (at < first.to(keys.device)[rows, None])
        return scores.view(len(queries), len(rows), -1).add_(torch.where(hidden, -torch.inf, 0.0))


Attend = Callable[[Call], Tensor]


@dataclass
class _Pass:
    attend: Attend
    block: int | None = None  # that is running
    attended: set[int] = field(default_factory=set)


_current: ContextVar[_Pass] = ContextVar(NAME)


def _visibility(
    *, mask_function: Callable[..., Tensor], kv_length: int, device: torch.device, **_: Any
) -> Visibility | None:
    """The model's own rule for its mask, evaluated a few rows at a time, if it is a window."""
    positions = torch.arange(kv_length, device=device)
    if mask_function is causal_mask_function:
        return Visibility(torch.zeros_like(positions), [0] * kv_length)
    zero = positions[:1, None]
    firsts = []
    for queries in positions[:, None].split(GPU_ROWS):
        seen = mask_function(zero, zero, queries, positions[None]).expand(len(queries), kv_length)
        firsts.append(queries + 1 - seen.sum(-1, keepdim=True))
        if not torch.equal(seen, (positions >= firsts[-1]) & (positions <= queries)):
            return None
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
    s_aux: Tensor | None = None,
    **options: Any,
) -> tuple[Tensor, None]:
    running = _current.get()
    extras = sorted({name for name, x in options.items() if isinstance(x, Tensor)} - BYSTANDERS)
    if extras:
        raise Unfollowed(f"it takes further terms ({', '.join(extras)})")
    if not isinstance(attention_mask, Visibility) or query.shape[2] != key.shape[2]:
        raise Unfollowed("its mask is not a causal window over the tokens")
    if (block := running.block) is None or block in running.attended:
        raise Unfollowed("a block attends more than once")
    running.attended.add(block)
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    call = Call(block, query, key, value, attention_mask, scale, softcap, s_aux)
    return running.attend(call), None


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, _visibility)


@contextmanager
def attending(model: Any, attend: Attend = lambda call: call.attend()[0]) -> Iterator[None]:
    """For one pass, `attend` gives each block's attention output, unless the model's attention has
    been found not to be followed. Then the model runs as it is.
    """
    running = _Pass(attend)

    def enter(index: int, *_: Any) -> None:
        running.block = index

    with ExitStack() as stack:
        stack.callback(_current.reset, _current.set(running))
        stack.enter_context(evaluating(model, None if "no_attention" in gaps(model) else NAME))
        for index, block in enumerate(blocks_of(model)):
            stack.enter_context(block.register_forward_pre_hook(partial(enter, index)))
        yield

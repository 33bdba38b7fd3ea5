"""Puts the probe's kernels in place of a model's attention, through transformers' interfaces.

Inside `replacing_attention`, each block's query, key and value reach a function of ours as an
`AttentionCall`. That function can measure the attention, and returns the block's output.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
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
    TokenTypes,
    Visibility,
    blocked_attention,
    can_fuse,
    fused_attention,
)

NAME = "attention_spectra"
# Models pass these along, but they play no part in the attention itself.
IGNORED_TENSORS = {"position_ids", "cache_position", "input_ids"}

_limitations: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()


class UnsupportedAttention(InputError):
    """The model's attention is not one that the probe's kernels compute."""

    def __init__(self, reason: str) -> None:
        self.reason = f"the model's attention cannot be followed, as {reason}"
        super().__init__(self.reason)


def limitations(model: Any) -> dict[str, str]:
    """What cannot be measured of this model, and why. Callers add to the dict that is returned.

    It goes into a record's `source`, and `Record.require` explains its keys.
    """
    return _limitations.setdefault(model, {})


@dataclass(frozen=True)
class AttentionCall:
    """What a block hands to its attention. `kernels.py` gives the shapes."""

    block: int
    query: Tensor
    key: Tensor
    value: Tensor
    visibility: Visibility
    scale: float
    softcap: float | None
    sink_logits: Tensor | None = None  # (head): a learned logit that belongs to no token

    def attend(self, types: TokenTypes | None = None) -> tuple[Tensor, Masses | None]:
        """Return the attention's output and, if the tokens' `types` are given, where it went."""
        output, masses = self._among_tokens(types)
        if self.sink_logits is None:
            return output, masses
        chunks = torch.arange(self.query.shape[2]).split(GPU_ROWS // 4)
        on_tokens = torch.stack(  # (walk, head, token)
            [
                torch.cat([self._on_tokens(self._scores(rows, walk)) for rows in chunks], 1)
                for walk in range(len(self.query))
            ]
        )
        output = (output * on_tokens.mT[..., None]).to(output.dtype)
        if masses is None:
            return output, None
        return output, Masses(
            typed=masses.typed * on_tokens[..., None],
            sink=masses.sink * on_tokens + 1 - on_tokens,  # the learned sink counts as a sink token
            itself=masses.itself * on_tokens,
            previous=masses.previous * on_tokens,
            by_word=None if masses.by_word is None else masses.by_word * on_tokens[..., None],
        )

    def _on_tokens(self, scores: Tensor) -> Tensor:
        """The share of each head's and query's attention that the learned sink leaves."""
        assert self.sink_logits is not None
        return (scores.logsumexp(-1) - self.sink_logits.float()[:, None]).sigmoid()

    def _among_tokens(self, types: TokenTypes | None) -> tuple[Tensor, Masses | None]:
        tensors = self.query, self.key, self.value
        types = types.to(self.key.device) if types else None
        words = types.words if types else 0
        if can_fuse(self.query, self.value, self.visibility, self.softcap, words):
            return fused_attention(*tensors, self.scale, types)
        return blocked_attention(*tensors, self.visibility, self.scale, self.softcap, types)

    def weights(self, rows: Tensor, walk: int = 0) -> Tensor:
        """The attention weights of the tokens `rows`, as (head, query, key), in float32."""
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
        tokens = torch.arange(keys.shape[1], device=keys.device)
        first_seen = self.visibility.first.to(keys.device)[rows, None]
        hidden = (tokens > rows[:, None]) | (tokens < first_seen)
        return scores.view(len(queries), len(rows), -1).add_(torch.where(hidden, -torch.inf, 0.0))


Attend = Callable[[AttentionCall], Tensor]


@dataclass
class _Pass:
    attend: Attend
    block: int | None = None  # the one that is running
    attended: set[int] = field(default_factory=set)


_current: ContextVar[_Pass] = ContextVar(NAME)


def _visibility(
    *, mask_function: Callable[..., Tensor], kv_length: int, device: torch.device, **_: Any
) -> Visibility | None:
    """Stand in for the model's mask. Return None unless its rule is a causal window."""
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
    extras = sorted(
        {name for name, x in options.items() if isinstance(x, Tensor)} - IGNORED_TENSORS
    )
    if extras:
        raise UnsupportedAttention(f"it takes further terms ({', '.join(extras)})")
    if not isinstance(attention_mask, Visibility) or query.shape[2] != key.shape[2]:
        raise UnsupportedAttention("its mask is not a causal window over the tokens")
    if (block := running.block) is None or block in running.attended:
        raise UnsupportedAttention("a block attends more than once")
    running.attended.add(block)
    scale = query.shape[-1] ** -0.5 if scaling is None else scaling
    call = AttentionCall(block, query, key, value, attention_mask, scale, softcap, s_aux)
    return running.attend(call), None


AttentionInterface.register(NAME, _attend)
AttentionMaskInterface.register(NAME, _visibility)


@contextmanager
def replacing_attention(
    model: Any, attend: Attend = lambda call: call.attend()[0]
) -> Iterator[None]:
    """For one forward pass, let `attend` give each block's attention output.

    A model whose attention has been found to be unsupported runs as it is.
    """
    running = _Pass(attend)

    def enter(index: int, *_: Any) -> None:
        running.block = index

    with ExitStack() as stack:
        stack.callback(_current.reset, _current.set(running))
        stack.enter_context(
            evaluating(model, None if "no_attention" in limitations(model) else NAME)
        )
        for index, block in enumerate(blocks_of(model)):
            stack.enter_context(block.register_forward_pre_hook(partial(enter, index)))
        yield

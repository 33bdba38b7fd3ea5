"""What the probe can give of an untested family, found on a few tokens.

Its attention is followed if the probe's kernels compute what its own does. Otherwise the model runs
its own attention, and gives states and predictions alone.

Half precision is no yardstick: in a sound model with large scores, eager attention rounds them
beyond recognition, and the next block magnifies the least difference. So the model's own attention
is computed in float32, and each block of our pass continues from that output.
"""

import inspect
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.llm.engine.anatomy import (
    TESTED_FAMILIES,
    blocks_of,
    context_tokens,
    evaluating,
    projection_of,
    unmeasurable,
    uses_interface,
)
from attention_spectra.llm.engine.attention import Call, Unfollowed, attending, gaps
from attention_spectra.llm.engine.forward import block_order, block_orders, logit_rows, run_decoder

NAME = "attention_spectra_reference"
TOKENS = 16
FAULTS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_own_outputs: ContextVar[list[Tensor]] = ContextVar(NAME)


def _own_attention_in_float32(module: nn.Module, *arguments: Any, **options: Any) -> Any:
    eager = vars(inspect.getmodule(type(module)))["eager_attention_forward"]
    widened = [x.float() if isinstance(x, Tensor) else x for x in arguments]
    output, weights = eager(module, *widened, **options)
    _own_outputs.get().append(output.to(arguments[0].dtype))
    return _own_outputs.get()[-1].clone(), weights


AttentionInterface.register(NAME, _own_attention_in_float32)
AttentionMaskInterface.register(NAME, eager_mask)


def _differ(model: Any, ours: Tensor, own: Tensor) -> bool:
    tolerance = 1e-3 if torch.finfo(model.dtype).bits >= 32 else 0.05
    if ours.shape != own.shape:
        return True
    # Some families rule tokens out with a huge negative logit, which would swamp the others.
    ours, own = (x.float().masked_fill(own < -1e4, 0) for x in (ours, own))
    return bool((ours - own).norm() > tolerance * own.norm())


def _own_logits(model: Any, ids: Tensor) -> Tensor:
    return model(input_ids=ids, use_cache=False, return_dict=True).logits.flatten(0, 1)


def _our_logits(model: Any, ids: Tensor) -> Tensor:
    return torch.cat(list(logit_rows(model, ids, run_decoder(model, ids, lambda *_: None))))


def _check_predictions(model: Any, ids: Tensor) -> None:
    """With the model's own attention. Interventions, which may look ahead, spare these tokens."""
    ids, half = ids[:, :OPENING_TOKENS], min(OPENING_TOKENS, ids.shape[1]) // 2
    other = torch.cat([ids[:, :half], (ids[:, half:] - 1).abs()], 1)
    with evaluating(model):
        logits: list[Tensor] = []
        block_orders[model] = block_order(model, lambda: logits.append(_own_logits(model, ids)))
        if _differ(model, _own_logits(model, other)[:half], (own := logits[0])[:half]):
            raise unmeasurable(model.config, "it is not a causal language model: it looks ahead")
        if _differ(model, _our_logits(model, ids), own):
            raise unmeasurable(model.config, "its logits do not follow from its last states")


def _followed_heads(model: Any, ids: Tensor) -> dict[int, int]:
    """How many heads each block has that attends."""
    if not uses_interface(model):
        raise Unfollowed("it is computed outside transformers' attention interface")
    if len(order := block_orders[model]) > len(set(order)):
        raise Unfollowed("it runs a block more than once")
    own: list[Tensor] = []
    pairs: list[tuple[Tensor, Tensor]] = []
    heads = {}

    def continue_from_own(call: Call) -> Tensor:
        heads[call.block] = call.query.shape[1]
        pairs.append((call.attend()[0], own[len(pairs)]))
        return pairs[-1][1].clone()

    token = _own_outputs.set(own)
    try:
        with evaluating(model, NAME):
            logits = _own_logits(model, ids)
        with attending(model, continue_from_own):
            pairs.append((_our_logits(model, ids), logits))
    except (InputError, torch.OutOfMemoryError):
        raise
    except FAULTS as error:
        raise Unfollowed("the model works on its masks or weights itself") from error
    finally:
        _own_outputs.reset(token)
    if any(_differ(model, *pair) for pair in pairs):
        raise Unfollowed("it differs from plain softmax attention")
    return heads


@torch.no_grad()
def check_against_eager(model: Any, ids: Tensor) -> dict[int, int]:
    """Note the model's `gaps`, and give the number of heads of each block that is followed.

    `ids` (1, token) are repeated as needed, so that a short walk gets the same answer.
    """
    (found := gaps(model)).clear()
    blocks = blocks_of(model)
    if model.config.model_type in TESTED_FAMILIES:
        return dict.fromkeys(range(len(blocks)), model.config.num_attention_heads)
    ids = ids.repeat(1, TOKENS)[:, : min(TOKENS, context_tokens(model.config))]
    try:
        _check_predictions(model, ids)
    except (InputError, torch.OutOfMemoryError):
        raise
    except FAULTS as error:
        reason = f"it does not run on tokens alone ({first_line(error)})"
        raise unmeasurable(model.config, reason) from error
    try:
        heads = _followed_heads(model, ids)
    except Unfollowed as unfollowed:
        found["no_attention"] = unfollowed.reason
        return {}
    if not heads:
        found["no_attention"] = "the model has no softmax attention"
    elif len(heads) < len(blocks):
        found["some_attention"] = (
            f"Attention is measured in {len(heads)} of the model's {len(blocks)} blocks: the "
            "others have no softmax attention."
        )
    if len({*heads.values()}) > 1:
        found["no_ablation"] = "the model's blocks differ in their number of heads"
    if not all(projection_of(blocks[block]) for block in heads):
        found["no_ablation"] = "the projection that joins the model's heads is not a known one"
    return heads

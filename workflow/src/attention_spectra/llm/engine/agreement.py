"""Checks on a few tokens what the probe can measure of a model family that our tests do not cover.

The probe replaces a model's attention by kernels of its own. If those give the same output as the
model's eager attention, the heads are measured. If not, the model runs as it is, and only its
states and predictions are measured.

Half precision is no yardstick: in a sound model with large scores, eager attention rounds them
beyond recognition, and the next block magnifies the least difference. So the reference is computed
in float32, and each block of our pass continues from the reference's output.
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
from attention_spectra.llm.engine.attention import (
    AttentionCall,
    UnsupportedAttention,
    limitations,
    replacing_attention,
)
from attention_spectra.llm.engine.forward import (
    block_orders,
    logit_rows,
    recording_block_order,
    run_decoder,
)

REFERENCE = "attention_spectra_reference"  # its name in transformers' attention interface
TOKENS = 16
# What a model raises when it is run in a way that it does not support.
MODEL_ERRORS = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_reference_outputs: ContextVar[list[Tensor]] = ContextVar(REFERENCE)


@torch.no_grad()
def check_against_eager(model: Any, ids: Tensor) -> dict[int, int]:
    """Note the model's `limitations`, and return the number of heads of each measurable block.

    `ids` (1, token) are repeated as needed, so that a short walk gets the same answer.
    """
    notes = limitations(model)
    notes.clear()
    blocks = blocks_of(model)
    if model.config.model_type in TESTED_FAMILIES:
        return dict.fromkeys(range(len(blocks)), model.config.num_attention_heads)
    ids = ids.repeat(1, TOKENS)[:, : min(TOKENS, context_tokens(model.config))]
    try:
        _check_predictions(model, ids)
    except (InputError, torch.OutOfMemoryError):
        raise
    except MODEL_ERRORS as error:
        reason = f"it does not run on tokens alone ({first_line(error)})"
        raise unmeasurable(model.config, reason) from error
    try:
        heads = _check_attention(model, ids)
    except UnsupportedAttention as unsupported:
        notes["no_attention"] = unsupported.reason
        return {}
    if not heads:
        notes["no_attention"] = "the model has no softmax attention"
    elif len(heads) < len(blocks):
        notes["some_attention"] = (
            f"Attention is measured in {len(heads)} of the model's {len(blocks)} blocks: the "
            "others have no softmax attention."
        )
    if len(set(heads.values())) > 1:
        notes["no_ablation"] = "the model's blocks differ in their number of heads"
    if not all(projection_of(blocks[block]) for block in heads):
        notes["no_ablation"] = "the projection that joins the model's heads is not a known one"
    return heads


def _check_predictions(model: Any, ids: Tensor) -> None:
    """Refuse a model that looks ahead, or whose logits `forward.py` cannot reproduce.

    Only the opening tokens are used, which an intervention that is in force leaves alone.
    """
    ids = ids[:, :OPENING_TOKENS]
    half = ids.shape[1] // 2
    other_ending = torch.cat([ids[:, :half], (ids[:, half:] - 1).abs()], 1)
    with evaluating(model):
        with recording_block_order(model) as order:
            logits = _plain_logits(model, ids)
        block_orders[model] = order
        if _differ(model, _plain_logits(model, other_ending)[:half], logits[:half]):
            raise unmeasurable(model.config, "it is not a causal language model: it looks ahead")
        if _differ(model, _probe_logits(model, ids), logits):
            raise unmeasurable(model.config, "its logits do not follow from its last states")


def _check_attention(model: Any, ids: Tensor) -> dict[int, int]:
    """Compare our kernels with eager attention, and return each attending block's head count."""
    if not uses_interface(model):
        raise UnsupportedAttention("it is computed outside transformers' attention interface")
    order = block_orders[model]
    if len(order) > len(set(order)):
        raise UnsupportedAttention("it runs a block more than once")
    references: list[Tensor] = []
    ours: list[Tensor] = []
    heads = {}

    def attend_and_continue_from_reference(call: AttentionCall) -> Tensor:
        heads[call.block] = call.query.shape[1]
        ours.append(call.attend()[0])
        return references[len(ours) - 1].clone()

    previous = _reference_outputs.set(references)
    try:
        with evaluating(model, REFERENCE):
            reference_logits = _plain_logits(model, ids)
        with replacing_attention(model, attend_and_continue_from_reference):
            our_logits = _probe_logits(model, ids)
    except (InputError, torch.OutOfMemoryError):
        raise
    except MODEL_ERRORS as error:
        raise UnsupportedAttention("the model works on its masks or weights itself") from error
    finally:
        _reference_outputs.reset(previous)
    pairs = [*zip(ours, references, strict=False), (our_logits, reference_logits)]
    if any(_differ(model, *pair) for pair in pairs):
        raise UnsupportedAttention("it differs from plain softmax attention")
    return heads


def _differ(model: Any, ours: Tensor, reference: Tensor) -> bool:
    if ours.shape != reference.shape:
        return True
    tolerance = 1e-3 if torch.finfo(model.dtype).bits >= 32 else 0.05
    # Some families rule tokens out with a huge negative logit, which would swamp the others.
    ruled_out = reference < -1e4
    ours, reference = (values.float().masked_fill(ruled_out, 0) for values in (ours, reference))
    return bool((ours - reference).norm() > tolerance * reference.norm())


def _plain_logits(model: Any, ids: Tensor) -> Tensor:
    return model(input_ids=ids, use_cache=False, return_dict=True).logits.flatten(0, 1)


def _probe_logits(model: Any, ids: Tensor) -> Tensor:
    decoded = run_decoder(model, ids, on_layer=lambda *_: None)
    return torch.cat(list(logit_rows(model, ids, decoded)))


def _reference_attention(module: nn.Module, *arguments: Any, **options: Any) -> Any:
    """Run the model's own eager attention in float32, and keep its output."""
    eager = vars(inspect.getmodule(type(module)))["eager_attention_forward"]
    in_float32 = [value.float() if isinstance(value, Tensor) else value for value in arguments]
    output, weights = eager(module, *in_float32, **options)
    output = output.to(arguments[0].dtype)
    _reference_outputs.get().append(output)
    return output.clone(), weights


AttentionInterface.register(REFERENCE, _reference_attention)
AttentionMaskInterface.register(REFERENCE, eager_mask)

"""One pass through a model that hands out each layer, and then the logits, piece by piece."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from copy import copy
from functools import partial
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor

from attention_spectra.core.errors import InputError
from attention_spectra.core.messages import first_line
from attention_spectra.llm.anatomy import blocks_of, decoder_of, evaluating, unmeasurable
from attention_spectra.llm.attention import measured_attention

CPU_LOGIT_ROWS = 128
GPU_LOGIT_ROWS = 512
# The test suite compares these with eager attention. Any other family is compared when it runs.
TESTED_FAMILIES = {"gemma2", "gpt2", "gpt_neox", "llama", "mistral", "qwen3"}


def run_decoder(model: Any, ids: Tensor, on_layer: Callable[[int, Tensor], None]) -> Any:
    """Layer 0 is the first block's input, and layer l block l's output, before any final norm."""
    seen = []

    def hand_out(layer: int, states: Tensor) -> None:
        if states.shape[:-1] != ids.shape:
            raise unmeasurable(model.config, "its blocks do not keep one state per token")
        seen.append(layer)
        on_layer(layer, states)

    def before(_block: Any, args: Any, kwargs: Any) -> None:
        hand_out(0, args[0] if args else kwargs["hidden_states"])

    def after(layer: int, _block: Any, _args: Any, output: Any) -> None:
        hand_out(layer, output if isinstance(output, Tensor) else output[0])

    blocks = blocks_of(model)
    with ExitStack() as hooks:
        hooks.enter_context(blocks[0].register_forward_pre_hook(before, with_kwargs=True))
        for layer, block in enumerate(blocks, 1):
            hooks.enter_context(block.register_forward_hook(partial(after, layer)))
        decoded = decoder_of(model)(
            input_ids=ids,
            use_cache=False,
            output_hidden_states=False,
            output_attentions=False,
            return_dict=True,
        )
    if seen != list(range(len(blocks) + 1)):
        raise unmeasurable(model.config, "it does not run each block once, in order")
    return decoded


def logit_rows(model: Any, ids: Tensor, decoded: Any) -> Iterator[Tensor]:
    """The logits of every token, walk after walk, a few rows at a time.

    Families scale or cap their logits in their own `forward`. So that is what runs, over a decoder
    that only returns the rows in question.
    """
    decoder, states = decoder_of(model), decoded.last_hidden_state.flatten(0, 1)
    size = CPU_LOGIT_ROWS if states.is_cpu else GPU_LOGIT_ROWS
    for tokens, rows in zip(ids.flatten().split(size), states.split(size), strict=True):
        piece = copy(decoded)
        piece.last_hidden_state = rows[None]
        with patch.object(decoder, "forward", lambda *_, piece=piece, **__: piece):
            logits = model(input_ids=tokens[None], use_cache=False, return_dict=True).logits
        yield logits[0]
        del logits  # before the next rows take as much again


def check_against_eager(model: Any, ids: Tensor) -> None:
    """Refuse an untested family unless the probe's pass gives its own logits on these tokens."""
    if model.config.model_type in TESTED_FAMILIES:
        return
    with evaluating(model, "eager"):
        stock = model(input_ids=ids, use_cache=False, return_dict=True).logits[0].float().cpu()
    try:
        with measured_attention(model):
            decoded = run_decoder(model, ids, lambda *_: None)
            ours = torch.cat(list(logit_rows(model, ids, decoded))).float().cpu()
    except (InputError, torch.OutOfMemoryError):
        raise
    except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        reason = f"it fails with the probe's attention ({first_line(error)})"
        raise unmeasurable(model.config, reason) from error
    tolerance = 1e-3 if torch.finfo(model.dtype).bits >= 32 else 0.1
    if ours.shape != stock.shape or (ours - stock).norm() > tolerance * stock.norm():
        raise unmeasurable(model.config, "the probe's attention does not give its own logits")

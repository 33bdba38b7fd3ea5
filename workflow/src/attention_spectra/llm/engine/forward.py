"""Runs a model once, handing out each layer's states as they appear, and then its logits in pieces.

Nothing holds all layers, or the logits of all tokens, at once. That keeps the probe's memory low.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import partial
from typing import Any
from unittest.mock import patch
from weakref import WeakKeyDictionary

from torch import Tensor

from attention_spectra.llm.engine.anatomy import (
    blocks_of,
    decoder_of,
    stack_of,
    token_streams,
    unmeasurable,
)

# Tokens whose logits are made at a time. With fewer, reading the output weights takes as long as
# the product. On a CPU, the logits of a vocabulary of 50,000 then also fit the 32 MB that
# `reuse_freed_memory` keeps.
CPU_LOGIT_ROWS, GPU_LOGIT_ROWS = 160, 512
DISORDER = "it does not run its blocks in one fixed order"

# The order in which each model of an untested family runs its blocks. Any other runs each once.
block_orders: WeakKeyDictionary[Any, Sequence[int]] = WeakKeyDictionary()


@contextmanager
def recording_block_order(model: Any) -> Iterator[list[int]]:
    """Yield a list that gains each block as it runs. A model may repeat some, or skip some."""
    order: list[int] = []
    with ExitStack() as hooks:
        for index, block in enumerate(stack_of(model)):
            hooks.enter_context(block.register_forward_hook(lambda *_, i=index: order.append(i)))
        yield order


def run_decoder(model: Any, ids: Tensor, on_layer: Callable[[int, Tensor], None]) -> Any:
    """Run the model without its head. Call `on_layer(layer, states)` for each layer in turn.

    Layer 0 is the first block's input, and layer l is block l's output, before any final norm. If
    a block runs several times, its last output counts. A skipped block repeats the layer before.
    """
    blocks = blocks_of(model)
    order = block_orders.get(model, range(len(blocks)))
    runs_left, next_layer = Counter(order), 0

    def hand_out(layer: int, output: Any) -> None:
        nonlocal next_layer
        if layer != next_layer:
            raise unmeasurable(model.config, DISORDER)
        streams = token_streams(model.config, output if isinstance(output, Tensor) else output[0])
        if streams.shape[:2] != ids.shape:
            raise unmeasurable(model.config, "its blocks do not keep one state per token")
        on_layer(layer, streams[:, :, 0] if streams.shape[2] == 1 else streams.mean(2))
        next_layer += 1
        if layer < len(blocks) and layer not in order:
            hand_out(layer + 1, output)

    def before(_block: Any, args: Any, kwargs: Any) -> None:
        if next_layer == 0:
            hand_out(0, args[0] if args else kwargs["hidden_states"])

    def after(index: int, _block: Any, _args: Any, output: Any) -> None:
        if index >= len(blocks):
            reason = f"it runs more blocks than the {len(blocks)} of its config's num_hidden_layers"
            raise unmeasurable(model.config, reason)
        runs_left[index] -= 1
        if runs_left[index] <= 0:
            hand_out(index + 1, output)

    with ExitStack() as hooks:
        for index, block in enumerate(stack_of(model)):
            hooks.enter_context(block.register_forward_pre_hook(before, with_kwargs=True))
            hooks.enter_context(block.register_forward_hook(partial(after, index)))
        decoded = decoder_of(model)(
            input_ids=ids,
            use_cache=False,
            output_hidden_states=False,
            output_attentions=False,
            return_dict=True,
        )
    if next_layer <= len(blocks):
        raise unmeasurable(model.config, DISORDER)
    return decoded


def logit_rows(model: Any, ids: Tensor, decoded: Any) -> Iterator[Tensor]:
    """Yield the logits of every token, walk after walk, a few rows at a time.

    Families scale or cap their logits in their own `forward`. So that function is run, with a
    stand-in for the decoder that returns the rows in question from `decoded`.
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

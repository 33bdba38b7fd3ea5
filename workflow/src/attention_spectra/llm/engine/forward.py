"""One pass through a model that hands out each layer, and then the logits, piece by piece."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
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

# With fewer, reading the output weights takes as long as the product. On a CPU, the logits of a
# vocabulary of 50,000 then also fit the 32 MB that `reuse_freed_memory` keeps.
CPU_LOGIT_ROWS, GPU_LOGIT_ROWS = 160, 512
DISORDER = "it does not run its blocks in one fixed order"

# By model, as its last examination found it. One that has had none runs each block once.
block_orders: WeakKeyDictionary[Any, Sequence[int]] = WeakKeyDictionary()


def block_order(model: Any, run: Callable[[], Any]) -> list[int]:
    """The blocks as they come in `run`. A model may loop over some, or skip those for images."""
    order: list[int] = []
    with ExitStack() as hooks:
        for index, block in enumerate(stack_of(model)):
            hooks.enter_context(block.register_forward_hook(lambda *_, i=index: order.append(i)))
        run()
    return order


def run_decoder(model: Any, ids: Tensor, on_layer: Callable[[int, Tensor], None]) -> Any:
    """Layer 0 is the first block's input, and layer l block l's output, before any final norm.

    Of a block that runs several times it is the last, and a skipped block repeats the layer before.
    """
    blocks = blocks_of(model)
    order = block_orders.get(model, range(len(blocks)))
    left, handed = Counter(order), 0

    def hand_out(layer: int, passed: Any) -> None:
        nonlocal handed
        if layer != handed:
            raise unmeasurable(model.config, DISORDER)
        streams = token_streams(model.config, passed if isinstance(passed, Tensor) else passed[0])
        if streams.shape[:2] != ids.shape:
            raise unmeasurable(model.config, "its blocks do not keep one state per token")
        on_layer(layer, streams[:, :, 0] if streams.shape[2] == 1 else streams.mean(2))
        handed += 1
        if layer < len(blocks) and layer not in order:
            hand_out(layer + 1, passed)

    def before(_block: Any, args: Any, kwargs: Any) -> None:
        if not handed:
            hand_out(0, args[0] if args else kwargs["hidden_states"])

    def after(index: int, _block: Any, _args: Any, output: Any) -> None:
        if index >= len(blocks):
            reason = f"it runs more blocks than the {len(blocks)} of its config's num_hidden_layers"
            raise unmeasurable(model.config, reason)
        left[index] -= 1
        if left[index] <= 0:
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
    if handed <= len(blocks):
        raise unmeasurable(model.config, DISORDER)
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

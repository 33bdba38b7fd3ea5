"""Measures what each block does to the graph's modes, and compares that with the theory.

It follows the last window of the first walk through the model. For each block it finds the modes'
power before and after attention, and how well `theory.py` predicts what attention adds. Hooks
collect the parts of a block as they run, and the block is evaluated once its output appears.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from attention_spectra.core.arrays import Ints
from attention_spectra.core.pooling import Window
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.anatomy import (
    TESTED_FAMILIES,
    attention_of,
    blocks_of,
    projection_of,
)
from attention_spectra.llm.engine.attention import AttentionCall, limitations
from attention_spectra.llm.measures.assumptions import niceness, query_positions, reflection
from attention_spectra.llm.measures.grouping import Groups
from attention_spectra.llm.measures.theory import Theory

QUERY_ROWS = 64  # queries whose attention weights are held at a time
PROJECTED_ROWS = 2048  # rows that go through the output projection at a time
HALF_PRECISION_ERROR = 0.05  # the relative difference that it may cause


@dataclass
class _Block:
    """What the hooks have seen of the running block. Unless noted, tensors are of the window."""

    before: Tensor  # the block's input, as (mode, dimension)
    last_input: Tensor  # the same for the window's last token alone
    shape: torch.Size  # of the states of the whole batch
    predicted: Tensor | None = None  # `Theory.predicted_outputs`
    # For an untested family: the last tokens' weighted values, and the last token's state where it
    # enters and leaves each part of the block.
    weighted_values: Tensor | None = None
    part_inputs: list[Tensor] = field(default_factory=list)
    part_outputs: list[Tensor] = field(default_factory=list)
    # From the output projection: the heads' outputs, and the projection as a function.
    head_outputs: Tensor | None = None
    project: Callable[[Tensor], Tensor] | None = None
    attention: "_AttentionOutput | None" = None


@dataclass
class _AttentionOutput:
    tokens: Tensor  # for the whole batch, to recognise it as the input of a norm
    raw: Tensor
    multiplier: float  # by which the block scales what it adds
    normed: Tensor | None = None  # if a norm follows the attention

    @property
    def written(self) -> Tensor:
        """What attention adds to the residual stream."""
        return (self.raw if self.normed is None else self.normed) * self.multiplier


class Inspection:
    def __init__(self, graph: Graph, window: Window, nodes: Tensor, word_tokens: Ints) -> None:
        """`nodes` is the first walk's row of `TokenTypes.nodes`."""
        self.words, self.nodes, device = len(graph.words), nodes, nodes.device
        node_of = nodes.cpu().numpy()
        rows = word_tokens[window.positions]
        rows = rows[node_of[rows] < self.words]  # without sinks
        self.rows, self.last_row = torch.tensor(rows, device=device), int(rows[-1])
        context = np.flatnonzero(node_of[: self.last_row + 1] < self.words)
        self.in_window = Groups(np.arange(len(rows)), node_of[rows], self.words, device)
        self.in_context = Groups(context, node_of[context], self.words, device)
        self.theory = Theory.of(graph, np.bincount(node_of[rows], minlength=self.words), device)
        self.positions = query_positions(len(word_tokens), self.words)
        self.queries = torch.tensor(word_tokens[self.positions], device=device)
        self.allowed = self.theory.papers_rows(nodes[self.queries].clamp(max=self.words - 1))
        self.is_tested_family = False  # those are known to add attention's output to the states
        self._block: _Block  # from the first call of `on_layer` on
        self._index = -1  # of the running block
        self._measures: dict[str, dict[int, Tensor]] = defaultdict(dict)  # by field and block

    def on_attention(self, call: AttentionCall, masses: Tensor | None) -> None:
        """Measure a block's heads. `masses` is every query's attention by word, if it is known."""
        device, heads = self.nodes.device, call.query.shape[1]
        weights = call.weights(self.queries).to(device)
        self._keep("head_niceness", niceness(weights, self.nodes < self.words, self.queries))
        if masses is None:
            by_word = self._mass_by_word(weights)
        else:
            by_word = masses[0].to(device)[:, self.queries]
        self._keep("head_reflection", reflection(by_word, self.allowed))
        maps = self._maps(call, masses).contiguous()
        self._keep("map_fit", self.theory.map_fit(maps))

        values = self.in_context.means(call.value[0].transpose(0, 1)).transpose(0, 1)
        groups = len(values)  # of heads that share their values
        values = values.repeat_interleave(heads // groups, 0)
        self._block.predicted = self.theory.predicted_outputs(maps, values)
        if not self.is_tested_family:
            weights = call.weights(self.rows[-QUERY_ROWS:]).unflatten(0, (groups, -1))
            weighted = (weights @ call.value[0, :, None].float()).flatten(0, 1)
            self._block.weighted_values = weighted.transpose(0, 1).flatten(1).to(device)

    def on_layer(self, states: Tensor) -> None:
        """Evaluate the block whose output these states are, and start on the next one."""
        in_modes, last = self._in_modes(self._window(states)), self._last_token(states)
        if self._index >= 0:
            if self._adds_its_attention(last, torch.finfo(states.dtype).eps):
                self._evaluate_block(in_modes)
            else:
                unknown = in_modes * torch.nan
                stages = torch.stack([self._block.before, unknown, in_modes, unknown])
                self._keep("block_power", stages.square().sum(-1))
        self._block = _Block(in_modes, last, states.shape)
        self._index += 1

    @contextmanager
    def hooked(self, model: Any) -> Iterator[None]:
        """A context for the forward pass. Afterwards, blocks that were left out are noted."""
        self.is_tested_family = model.config.model_type in TESTED_FAMILIES
        with ExitStack() as hooks:
            for block in blocks_of(model):
                if not self.is_tested_family:
                    for part in block.children():
                        hooks.enter_context(part.register_forward_hook(self._on_part))
                attention, projection = attention_of(block), projection_of(block)
                if attention and projection:
                    on_output = partial(self._on_output, getattr(block, "residual_multiplier", 1))
                    hooks.enter_context(attention.register_forward_hook(on_output))
                    hooks.enter_context(projection.register_forward_pre_hook(self._on_projection))
                for part in block.children():
                    if "Norm" in type(part).__name__:
                        hooks.enter_context(part.register_forward_hook(self._on_norm))
            yield
        with_attention = len(self._measures.get("map_fit", ()))
        left_out = with_attention - len(self._measures.get("theory_fit", ()))
        fault = "do not simply add what their heads gather to a token's state"
        if left_out and left_out == with_attention:
            limitations(model)["no_budget"] = f"the model's blocks {fault}"
        elif left_out:
            blocks = f"{left_out} of the {with_attention} blocks with attention"
            limitations(model)["some_budget"] = f"Left out are {blocks}, which {fault}."

    def fields(self, blocks: int) -> dict[str, Any]:
        """The record's fields. They are NaN for a block, or a head, that gave no value."""
        fields = {"query_positions": np.asarray(self.positions)}
        for name, by_block in self._measures.items():
            largest = max(values.shape for values in by_block.values())
            fields[name] = np.full((blocks, *largest), np.nan, np.float32)
            for block, values in by_block.items():
                fields[name][block, : len(values)] = values.cpu().numpy()
        return fields

    def _on_projection(self, projection: nn.Module, inputs: tuple[Tensor]) -> None:
        block, joined_heads = self._block, inputs[0]
        if block.predicted is not None and joined_heads.shape[1:-1] == self.nodes.shape:
            block.head_outputs = self._window(joined_heads)
            block.project = partial(_without_bias, projection, joined_heads.new_empty(0))

    def _on_output(self, multiplier: float, _attention: Any, _inputs: Any, output: Any) -> None:
        if self._block.project:  # linear attention, for one, has none
            tokens = output if isinstance(output, Tensor) else output[0]
            self._block.attention = _AttentionOutput(tokens, self._window(tokens), multiplier)

    def _on_norm(self, _norm: Any, inputs: tuple[Tensor], output: Tensor) -> None:
        attention = self._block.attention
        if attention and inputs and inputs[0] is attention.tokens:
            attention.normed = self._window(output)

    def _on_part(self, _part: Any, inputs: tuple[Any, ...], output: Any) -> None:
        block = self._block
        walks, tokens, width = block.shape
        first_input = inputs[0] if inputs else None
        first_output = output[0] if isinstance(output, tuple) else output
        for states, seen in ((first_input, block.part_inputs), (first_output, block.part_outputs)):
            # Some families put all walks' tokens on one axis.
            if isinstance(states, Tensor) and states.shape in (
                block.shape,
                (walks * tokens, width),
            ):
                seen.append(self._last_token(states.reshape(block.shape)))

    def _adds_its_attention(self, last_output: Tensor, rounding: float) -> bool:
        """Whether the block adds its attention's output to its input, as the theory assumes.

        In an untested family, that sum must be seen for the window's last token: as the input of a
        later part, as the block's output, or as that less a part that ran beside attention.
        """
        block, attention = self._block, self._block.attention
        if attention is None or block.head_outputs is None or block.predicted is None:
            return False
        if block.head_outputs.shape[1] != block.predicted[0, :, 0].numel():
            return False
        if self.is_tested_family:
            return True
        written = attention.written[-1]
        if written.shape != last_output.shape:
            return False
        without_a_part = [last_output - part * attention.multiplier for part in block.part_outputs]
        candidates = torch.stack([last_output, *block.part_inputs, *without_a_part])
        misfit = (candidates - block.last_input - written).norm(dim=1).min()
        tolerance = HALF_PRECISION_ERROR * written.norm() + 2 * rounding * last_output.norm()
        return bool(misfit <= tolerance)

    def _evaluate_block(self, after: Tensor) -> None:
        """Measure the block's power budget, the theory's fit, and each head's part in the gain."""
        block, theory, attention = self._block, self.theory, self._block.attention
        assert attention and block.project
        assert block.predicted is not None and block.head_outputs is not None
        # A norm after attention scales each token, and then each feature. Without one, both are 1.
        raw, written = attention.raw, attention.written
        token_scale = raw.new_ones(1)
        if attention.normed is not None:
            token_scale = raw.square().mean(1, keepdim=True).rsqrt()
        scaled = raw * token_scale
        feature_scale = ((written * scaled).sum(0) / scaled.square().sum(0)).nan_to_num()

        before, added = block.before, self._in_modes(written)
        joined = (theory.to_modes @ block.predicted).transpose(1, 2).flatten(2)
        gated = joined * _gate(block.head_outputs, block.weighted_values)
        predicted = block.project(gated) * feature_scale * token_scale.mean()
        stages = torch.stack([before, before + added, after, before + predicted[1]])
        self._keep("block_power", stages.square().sum(-1))
        misfit = (predicted - added).square().sum((1, 2))
        self._keep("theory_fit", 1 - misfit / added.square().sum())

        heads, direction = block.predicted.shape[1], (2 * before + added) * feature_scale
        by_head = self._in_modes(block.head_outputs * token_scale).unflatten(1, (heads, -1))
        one_head_each = torch.eye(heads, device=raw.device)
        overlaps = [
            (block.project((masks[:, None, :, None] * by_head).flatten(2)) * direction).sum(-1)
            for masks in one_head_each.split(max(1, PROJECTED_ROWS // self.words))
        ]
        self._keep("head_gain", theory.head_gains(before, added, torch.cat(overlaps)))

    def _keep(self, name: str, values: Tensor) -> None:
        self._measures[name][self._index] = values

    def _window(self, states: Tensor) -> Tensor:
        """The window's rows of the first walk, from a batch's (walk, token, …)."""
        return states[0].index_select(0, self.rows.to(states.device)).to(self.rows.device).float()

    def _last_token(self, states: Tensor) -> Tensor:
        return states[0, self.last_row].to(self.rows.device, torch.float32, copy=True)

    def _in_modes(self, window: Tensor) -> Tensor:
        return self.theory.to_modes @ self.in_window.means(window)

    def _mass_by_word(self, weights: Tensor) -> Tensor:
        masses = weights.new_zeros(*weights.shape[:2], self.words + 1)
        return masses.scatter_add_(2, self.nodes.expand_as(weights), weights)[..., :-1]

    def _maps(self, call: AttentionCall, masses: Tensor | None) -> Tensor:
        """The window's mean attention, as (head, query's word, key's word)."""
        if masses is not None:
            return self.in_window.means(self._window(masses.transpose(1, 2))).transpose(0, 1)
        maps = self.theory.pi.new_zeros(call.query.shape[1], self.words, self.words)
        for rows in self.rows.split(QUERY_ROWS):
            weights = call.weights(rows).to(maps.device)
            maps.index_add_(1, self.nodes[rows], self._mass_by_word(weights))
        return maps / (self.theory.frequency * len(self.rows)).clamp(min=1)[:, None]


def _gate(head_outputs: Tensor, weighted_values: Tensor | None) -> Tensor | float:
    """Each feature's factor, in a family that scales the heads' outputs before it joins them."""
    if weighted_values is None:
        return 1.0
    outputs = head_outputs[-QUERY_ROWS:]
    if (outputs - weighted_values).norm() <= HALF_PRECISION_ERROR * weighted_values.norm():
        return 1.0
    return ((outputs * weighted_values).sum(0) / weighted_values.square().sum(0)).nan_to_num()


def _without_bias(projection: nn.Module, like: Tensor, rows: Tensor) -> Tensor:
    """Apply a projection's linear part to `rows`, in the dtype and on the device of `like`."""
    size = rows.abs().amax().clamp(min=1e-30)  # scaled up, so that the bias does not swamp them
    with_zero_row = torch.cat([rows.flatten(0, -2) / size, rows.new_zeros(1, rows.shape[-1])])
    projected = projection.forward(with_zero_row.to(like)).to(rows)  # `forward` skips the hooks
    return ((projected[:-1] - projected[-1]) * size).unflatten(0, rows.shape[:-1])

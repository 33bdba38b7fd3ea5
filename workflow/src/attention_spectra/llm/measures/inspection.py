"""Follows the first walk's last window through each block, and holds it against the theory."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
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
from attention_spectra.llm.engine.attention import Call, gaps
from attention_spectra.llm.measures.assumptions import niceness, query_positions, reflection
from attention_spectra.llm.measures.grouping import Groups
from attention_spectra.llm.measures.theory import Theory

ROWS = 64  # queries whose weights are held at a time
PROJECTED_ROWS = 2048
ALIKE = 0.05  # the relative difference that half precision may cause


class Inspection:
    """`nodes` is the first walk's, as `Typing` has them, and `ends` has each word's token."""

    def __init__(self, graph: Graph, window: Window, nodes: Tensor, ends: Ints) -> None:
        self.words, self.nodes, device = len(graph.words), nodes, nodes.device
        on_host = nodes.cpu().numpy()
        rows = ends[window.positions][on_host[ends[window.positions]] < self.words]
        self.rows, self.last_row = torch.tensor(rows, device=device), int(rows[-1])
        context = np.flatnonzero(on_host[: self.last_row + 1] < self.words)
        self.in_window = Groups(np.arange(len(rows)), on_host[rows], self.words, device)
        self.in_context = Groups(context, on_host[context], self.words, device)
        self.theory = Theory.of(graph, np.bincount(on_host[rows], minlength=self.words), device)
        self.positions = query_positions(len(ends), self.words)
        self.queries = torch.tensor(ends[self.positions], device=device)
        self.allowed = self.theory.papers_rows(nodes[self.queries].clamp(max=self.words - 1))
        self.block: dict[str, Any] = {}  # what is known so far of the running block
        self.index = -1  # of that block
        self.found: dict[str, dict[int, Tensor]] = defaultdict(dict)  # by block
        self.tested = False  # whether the family is known to add attention's output to the states

    def _keep(self, name: str, values: Tensor) -> None:
        self.found[name][self.index] = values

    def _window(self, tokens: Tensor) -> Tensor:
        return tokens[0].index_select(0, self.rows.to(tokens.device)).to(self.rows.device).float()

    def _in_modes(self, window: Tensor) -> Tensor:
        return self.theory.to_modes @ self.in_window.means(window)

    def _mass_by_word(self, weights: Tensor) -> Tensor:
        masses = weights.new_zeros(*weights.shape[:2], self.words + 1)
        return masses.scatter_add_(2, self.nodes.expand_as(weights), weights)[..., :-1]

    def _maps(self, call: Call, masses: Tensor | None) -> Tensor:
        """(head, query's word, key's word): the window's mean attention."""
        if masses is not None:
            return self.in_window.means(self._window(masses.transpose(1, 2))).transpose(0, 1)
        maps = self.theory.pi.new_zeros(call.query.shape[1], self.words, self.words)
        for rows in self.rows.split(ROWS):
            weights = call.weights(rows).to(maps.device)
            maps.index_add_(1, self.nodes[rows], self._mass_by_word(weights))
        return maps / (self.theory.frequency * len(self.rows)).clamp(min=1)[:, None]

    def on_attention(self, call: Call, masses: Tensor | None) -> None:
        """`masses` is every query's attention by word, if the kernel has it."""
        device, heads = self.nodes.device, call.query.shape[1]
        weights = call.weights(self.queries).to(device)
        self._keep("head_niceness", niceness(weights, self.nodes < self.words, self.queries))
        asked = (
            self._mass_by_word(weights) if masses is None else masses[0].to(device)[:, self.queries]
        )
        self._keep("head_reflection", reflection(asked, self.allowed))
        maps = self._maps(call, masses).contiguous()
        self._keep("map_fit", self.theory.map_fit(maps))
        by_word = self.in_context.means(call.value[0].transpose(0, 1)).transpose(0, 1)
        by_head = by_word.repeat_interleave(heads // len(by_word), 0)
        self.block["predicted"] = self.theory.predicted_outputs(maps, by_head)
        if not self.tested:
            weights = call.weights(self.rows[-ROWS:]).unflatten(0, (len(by_word), -1))
            gathered = (weights @ call.value[0, :, None].float()).flatten(0, 1)
            self.block["gathered"] = gathered.transpose(0, 1).flatten(1).to(device)

    def on_layer(self, states: Tensor) -> None:
        after, block, last = self._in_modes(self._window(states)), self.block, self._last(states)
        joined = "raw" in block and block["heads"].shape[1] == block["predicted"][0, :, 0].numel()
        if joined and (self.tested or self._is_added(last, torch.finfo(states.dtype).eps)):
            self._judge_block(after)
        elif "before" in block:
            powers = torch.stack([block["before"], after * torch.nan] * 2)
            powers[2] = after
            self._keep("block_power", powers.square().sum(-1))
        self.block = {"before": after, "last": last, "shape": states.shape}
        self.index += 1

    def _last(self, tokens: Tensor) -> Tensor:
        return tokens[0, self.last_row].to(self.rows.device, torch.float32, copy=True)

    def _is_added(self, after: Tensor, rounding: float) -> bool:
        """Whether the window's last state, plus what attention wrote, is seen again: as the input
        of a later part, as the block's output, or as that less a part that ran beside attention.
        """
        block = self.block
        written = block["written"][-1] * block["multiplier"]
        if written.shape != after.shape:
            return False
        beside = (after - own * block["multiplier"] for own in block.get("given", ()))
        states = torch.stack([after, *block.get("taken", ()), *beside])
        misfit = (states - block["last"] - written).norm(dim=1).min()
        return bool(misfit <= ALIKE * written.norm() + 2 * rounding * after.norm())

    def _gate(self) -> Tensor | float:
        """Some families scale the heads' outputs before they join them: each feature's factor."""
        if (gathered := self.block.get("gathered")) is None:
            return 1.0
        joined = self.block["heads"][-ROWS:]
        if (joined - gathered).norm() <= ALIKE * gathered.norm():
            return 1.0
        return ((joined * gathered).sum(0) / gathered.square().sum(0)).nan_to_num()

    def _judge_block(self, after: Tensor) -> None:
        block, theory = self.block, self.theory
        # A norm after attention scales each token, and then each feature. Without one, both are 1.
        raw, written = block["raw"], block["written"] * block["multiplier"]
        scale = raw.square().mean(1, keepdim=True).rsqrt() if block["normed"] else raw.new_ones(1)
        features = ((written * raw * scale).sum(0) / (raw * scale).square().sum(0)).nan_to_num()
        project = partial(_without_bias, block["projection"], block["like"])

        before, added = block["before"], self._in_modes(written)
        outputs = (theory.to_modes @ block["predicted"]).transpose(1, 2).flatten(2) * self._gate()
        predicted = project(outputs) * features * scale.mean()
        states = torch.stack([before, before + added, after, before + predicted[1]])
        self._keep("block_power", states.square().sum(-1))
        misfit = (predicted - added).square().sum((1, 2))
        self._keep("theory_fit", 1 - misfit / added.square().sum())

        heads, towards = block["predicted"].shape[1], (2 * before + added) * features
        by_head = self._in_modes(block["heads"] * scale).unflatten(1, (heads, -1))
        overlaps = [
            (project((alone[:, None, :, None] * by_head).flatten(2)) * towards).sum(-1)
            for alone in torch.eye(heads, device=raw.device).split(
                max(1, PROJECTED_ROWS // self.words)
            )
        ]
        self._keep("head_gain", theory.head_gains(before, added, torch.cat(overlaps)))

    @contextmanager
    def hooked(self, model: Any) -> Iterator[None]:
        def on_projection(projection: nn.Module, inputs: tuple[Tensor]) -> None:
            if "predicted" in self.block and inputs[0].shape[1:-1] == self.nodes.shape:
                heads, like = self._window(inputs[0]), inputs[0].new_empty(0)
                self.block |= {"projection": projection, "heads": heads, "like": like}

        def on_output(multiplier: float, _attention: Any, _inputs: Any, output: Any) -> None:
            if "projection" not in self.block:  # such as linear attention
                return
            tokens = output if isinstance(output, Tensor) else output[0]
            self.block |= {"output": tokens, "normed": False, "multiplier": multiplier}
            self.block["raw"] = self.block["written"] = self._window(tokens)

        def on_norm(_norm: Any, inputs: tuple[Tensor], output: Tensor) -> None:
            if inputs and inputs[0] is self.block.get("output"):
                self.block |= {"written": self._window(output), "normed": True}

        def on_part(_part: Any, inputs: tuple[Any, ...], output: Any) -> None:
            first, shape = output[0] if isinstance(output, tuple) else output, self.block["shape"]
            for role, x in (("taken", inputs[0] if inputs else None), ("given", first)):
                # Some families put all walks' tokens on one axis.
                if isinstance(x, Tensor) and x.shape in (shape, (shape[0] * shape[1], shape[2])):
                    self.block.setdefault(role, []).append(self._last(x.reshape(shape)))

        self.tested = model.config.model_type in TESTED_FAMILIES
        with ExitStack() as hooks:
            for block in blocks_of(model):
                for part in () if self.tested else block.children():
                    hooks.enter_context(part.register_forward_hook(on_part))
                if (attention := attention_of(block)) and (projection := projection_of(block)):
                    hook = partial(on_output, getattr(block, "residual_multiplier", 1))
                    hooks.enter_context(attention.register_forward_hook(hook))
                    hooks.enter_context(projection.register_forward_pre_hook(on_projection))
                for norm in (part for part in block.children() if "Norm" in type(part).__name__):
                    hooks.enter_context(norm.register_forward_hook(on_norm))
            yield
        attending, judged = (len(self.found.get(name, ())) for name in ("map_fit", "theory_fit"))
        fault = "do not simply add what their heads gather to a token's state"
        if attending and not judged:
            gaps(model)["no_budget"] = f"the model's blocks {fault}"
        elif judged < attending:
            left = f"{attending - judged} of the {attending} blocks with attention"
            gaps(model)["some_budget"] = f"Left out are {left}, which {fault}."

    def fields(self, blocks: int) -> dict[str, Any]:
        """Those of a record. They are NaN for a block, or a head, that gave none."""
        arrays = {}
        for name, found in self.found.items():
            shape = max(own.shape for own in found.values())
            arrays[name] = np.full((blocks, *shape), np.nan, np.float32)
            for block, own in found.items():
                arrays[name][block, : len(own)] = own.cpu().numpy()
        return arrays | {"query_positions": np.asarray(self.positions)}


def _without_bias(projection: nn.Module, like: Tensor, rows: Tensor) -> Tensor:
    """`forward` passes by the hooks. Rows are scaled up, so that the bias does not swamp them."""
    size = rows.abs().amax().clamp(min=1e-30)
    flat = torch.cat([rows.flatten(0, -2) / size, rows.new_zeros(1, rows.shape[-1])])
    projected = projection.forward(flat.to(like)).to(rows)
    return ((projected[:-1] - projected[-1]) * size).unflatten(0, rows.shape[:-1])

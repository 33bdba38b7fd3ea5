"""Batches of walks through a loaded model, reduced to a record as they go."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.device import device_name
from attention_spectra.core.errors import InputError
from attention_spectra.core.pooling import Sums, windows_of
from attention_spectra.core.record import Record
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.anatomy import blocks_of, context_tokens, input_device
from attention_spectra.llm.engine.attention import Call, attending, gaps
from attention_spectra.llm.engine.forward import run_decoder
from attention_spectra.llm.engine.kernels import Typing
from attention_spectra.llm.interventions import papers_attention
from attention_spectra.llm.measures.grouping import Pool
from attention_spectra.llm.measures.inspection import Inspection
from attention_spectra.llm.measures.predictions import predict, why_not_finite
from attention_spectra.llm.measures.shares import Shares, node_relations
from attention_spectra.llm.measures.sinks import TOKENS, find_sinks
from attention_spectra.llm.text.tokenisation import Tokenisation


@dataclass(frozen=True, eq=False)
class Request:
    """What to measure, already checked."""

    graph: Graph
    walks: Ints
    tokenisation: Tokenisation
    windows: Ints
    sample_layers: Ints
    sample_positions: Ints
    attention: bool
    inspect: bool  # whether blocks and heads are held against the theory
    substituted: dict[int, Floats] = field(default_factory=dict)  # by block: the heads' shares
    neighbours: bool = True  # whether the substitute prefers them


def sinks_of(model: Any, request: Request) -> dict[int, float]:
    """On the first walk's beginning. A short walk is continued with the graph's words."""
    nodes = np.append(request.walks[0, :TOKENS], np.arange(TOKENS) % len(request.graph.words))
    fitting = request.tokenisation.ids(nodes)[: min(TOKENS, context_tokens(model.config))]
    return find_sinks(model, torch.tensor([fitting], device=input_device(model)))


class Reading:
    """One attempt at a request. `on_layer` is told how many walks have just passed a layer."""

    def __init__(self, model: Any, request: Request, on_layer: Callable[[int], Any]) -> None:
        self.model, self.request, self.on_layer = model, request, on_layer
        self.sinks = sinks_of(model, request)
        self.device = input_device(model)
        self.ids = [request.tokenisation.ids(walk) for walk in request.walks]
        self.ends = np.stack([request.tokenisation.ends(walk) for walk in request.walks])
        self.words, self.blocks = len(request.graph.words), len(blocks_of(model))
        self.skipped = np.flatnonzero(np.isin(self.ends, list(self.sinks)).any(axis=0))
        windows = windows_of(request.walks, request.windows, self.words, self.skipped)
        self.width = model.config.get_text_config().hidden_size
        self.sums = Sums(windows, self.blocks + 1, self.width, np.float32)
        self.samples: dict[int, Floats] = {}
        self.shares = Shares(self.blocks)
        self.predicted: list[tuple[Floats, Ints]] = []
        self.inspected: dict[str, Any] = {}

    def read(self, batch: slice) -> None:
        request, ends = self.request, self.ends[batch.start]
        ids = torch.tensor(self.ids[batch], device=self.device)
        typing, window, inspection = self._typing(batch), self.sums.windows[-1], None
        if request.inspect and batch.start == 0 and ends[window.positions].any():
            inspection = Inspection(request.graph, window, typing.nodes[0], ends)
        self.shares.begin(typing, ends)
        word_rows = np.arange(ids.numel()).reshape(ids.shape)[:, ends]
        pool = Pool(self.sums, batch, word_rows, self.device)

        def attend(call: Call) -> Tensor:
            if (given := request.substituted.get(call.block)) is not None:
                return papers_attention(call, typing, self.sinks, given, request.neighbours)
            output, masses = call.attend(typing if request.attention else None)
            if masses is not None:
                self.shares.add(call.block, call.visibility, masses)
            if inspection:
                inspection.on_attention(call, masses.by_word if masses else None)
            return output

        def on_layer(layer: int, tokens: Tensor) -> None:
            pool.add(layer, tokens.flatten(0, 1))
            if batch.start == 0 and layer in request.sample_layers:
                kept = tokens[0, torch.from_numpy(ends[request.sample_positions])]
                self.samples[layer] = kept.float().cpu().numpy()
            if inspection:
                inspection.on_layer(tokens)
            self.on_layer(len(ids))

        hooks = inspection.hooked(self.model) if inspection else nullcontext()
        with attending(self.model, attend), hooks:
            decoded = run_decoder(self.model, ids, on_layer)
            found = self._predict(batch, ids, decoded)
        self.predicted.append(found)
        if inspection:
            self.inspected = inspection.fields(self.blocks)

    def _nodes_at(self, batch: slice, tokens: Ints, elsewhere: int) -> Tensor:
        nodes = np.full(np.shape(self.ids[batch]), elsewhere)
        nodes[:, tokens] = self.request.walks[batch]
        return torch.from_numpy(nodes).to(self.device)

    def _typing(self, batch: slice) -> Typing:
        """The first token is of type T, as the paper has it, even where it is no sink."""
        nodes = self._nodes_at(batch, self.ends[batch.start], self.words)
        sinks = [token for token in sorted({0, *self.sinks}) if token < nodes.shape[1]]
        nodes[:, sinks] = self.words
        return Typing(nodes, node_relations(self.request.graph).to(self.device), tuple(sinks))

    def _predict(self, batch: slice, ids: Tensor, decoded: Any) -> tuple[Floats, Ints]:
        """Where the model chooses the next word. Words that begin alike share that token."""
        tokenisation = self.request.tokenisation
        choosing = self.ends[batch.start] + len(tokenisation.shared)
        choices = torch.tensor(tokenisation.choices, device=self.device)
        adjacent = torch.from_numpy(self.request.graph.steps).to(self.device)
        credit = adjacent / (choices == choices[:, None]).sum(0)
        nodes = self._nodes_at(batch, choosing, 0)
        probability, likeliest = predict(self.model, ids, decoded, choices, credit, nodes)
        return probability[:, choosing], likeliest[:, choosing]

    def record(self) -> Record:
        request, model, arrows = self.request, self.model, self.request.graph.adjacency > 0
        probability, predictions = map(np.concatenate, zip(*self.predicted, strict=True))
        if not np.isfinite(probability).all():
            raise InputError(why_not_finite(model))
        shape = len(request.sample_layers), len(request.sample_positions), self.width
        samples = np.array([self.samples[layer] for layer in request.sample_layers], np.float32)
        return Record(
            words=request.graph.words,
            walks=request.walks,
            windows=request.windows,
            sample_layers=request.sample_layers,
            sample_positions=request.sample_positions,
            sample_states=samples.reshape(shape),
            neighbour_probability=probability,
            predictions=predictions,
            source={"device": _hardware(model), "dtype": str(model.dtype).removeprefix("torch.")}
            | gaps(model),
            skipped=self.skipped,
            texts=tuple(map(request.tokenisation.text, request.walks)),
            token_ids=np.array(list(zip_longest(*self.ids, fillvalue=-1))).T,
            word_tokens=self.ends,
            **self.sums.pooled(),
            **self.shares.fields(request.walks.size, directed=(arrows != arrows.T).any()),
            **self.inspected,
        )


def measure(
    model: Any, request: Request, batch_size: int, on_layer: Callable[[int], Any]
) -> Record:
    reading = Reading(model, request, on_layer)
    for start in range(0, len(request.walks), batch_size):
        reading.read(slice(start, start + batch_size))
    return reading.record()


def _hardware(model: Any) -> str:
    devices = {parameter.device for parameter in model.parameters() if not parameter.is_meta}
    accelerators = [device for device in devices if device.type != "cpu"]
    return " + ".join(sorted(map(device_name, accelerators or [torch.device("cpu")])))

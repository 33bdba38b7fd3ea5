"""Runs batches of walks through a loaded model, and reduces its states to a record as they appear.

This is where the probe's parts meet. `measures/` has what is computed from each layer and head.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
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
from attention_spectra.core.record import Record, keeps_log_probabilities
from attention_spectra.graphs.graph import Graph
from attention_spectra.llm.engine.anatomy import blocks_of, context_tokens, input_device
from attention_spectra.llm.engine.attention import AttentionCall, limitations, replacing_attention
from attention_spectra.llm.engine.forward import run_decoder
from attention_spectra.llm.engine.kernels import TokenTypes
from attention_spectra.llm.interventions import papers_attention
from attention_spectra.llm.measures.grouping import Pool
from attention_spectra.llm.measures.inspection import Inspection
from attention_spectra.llm.measures.predictions import Predictions, predict, why_not_finite
from attention_spectra.llm.measures.shares import Shares, node_relations
from attention_spectra.llm.measures.sinks import TOKENS, find_sinks
from attention_spectra.llm.text.tokenisation import Tokenisation

# Given a batch's walks and the positions of their words' tokens, a context that changes the model.
Change = Callable[[Ints, Ints], AbstractContextManager[None]]


@dataclass(frozen=True, eq=False)
class Request:
    """What to measure. Its values have been checked."""

    graph: Graph
    walks: Ints
    tokenisation: Tokenisation
    windows: Ints
    sample_layers: Ints
    sample_positions: Ints
    attention: bool  # whether each head's shares of attention are measured
    inspect: bool  # whether blocks and heads are compared with the theory of arXiv 2507.13540
    # For `SubstituteAttention`: the shares of each replaced block's heads, and its `neighbours`.
    substituted: dict[int, Floats] = field(default_factory=dict)
    neighbours: bool = True
    changes: Sequence[Change] = ()  # they act on the measured pass, and not on the search for sinks


def sinks_of(model: Any, request: Request) -> dict[int, float]:
    """Find the attention sinks at the start of the first walk, extended if it is too short."""
    nodes = np.append(request.walks[0, :TOKENS], np.arange(TOKENS) % len(request.graph.words))
    ids = request.tokenisation.ids(nodes)[: min(TOKENS, context_tokens(model.config))]
    return find_sinks(model, torch.tensor([ids], device=input_device(model)))


class Measurement:
    """Gathers a request's measures, batch by batch.

    `on_layer` is for a progress bar: it is told how many walks have just passed a layer.
    """

    def __init__(self, model: Any, request: Request, on_layer: Callable[[int], Any]) -> None:
        self.model, self.request, self.on_layer = model, request, on_layer
        self.sinks = sinks_of(model, request)
        self.device = input_device(model)
        self.ids = [request.tokenisation.ids(walk) for walk in request.walks]
        self.word_tokens = np.stack([request.tokenisation.ends(walk) for walk in request.walks])
        self.words, self.blocks = len(request.graph.words), len(blocks_of(model))
        self.skipped = np.flatnonzero(np.isin(self.word_tokens, list(self.sinks)).any(axis=0))
        windows = windows_of(request.walks, request.windows, self.words, self.skipped)
        self.width = model.config.get_text_config().hidden_size
        self.sums = Sums(windows, self.blocks + 1, self.width, np.float32)
        self.samples: dict[int, Floats] = {}
        self.shares = Shares(self.blocks)
        self.predicted: list[Predictions] = []
        self.inspected: dict[str, Any] = {}

    def run_batch(self, batch: slice) -> None:
        request, word_tokens = self.request, self.word_tokens[batch.start]
        ids = torch.tensor(self.ids[batch], device=self.device)
        types, window, inspection = self._token_types(batch), self.sums.windows[-1], None
        has_context = (word_tokens[window.positions] > 0).any()  # token 0 attends only to itself
        if request.inspect and batch.start == 0 and has_context:
            inspection = Inspection(request.graph, window, types.nodes[0], word_tokens)
        self.shares.begin(types, word_tokens)
        word_rows = np.arange(ids.numel()).reshape(ids.shape)[:, word_tokens]
        pool = Pool(self.sums, batch, word_rows, self.device)

        def attend(call: AttentionCall) -> Tensor:
            if (shares := request.substituted.get(call.block)) is not None:
                return papers_attention(call, types, self.sinks, shares, request.neighbours)
            output, masses = call.attend(types if request.attention else None)
            if masses is not None:
                self.shares.add(call, masses)
            if inspection:
                inspection.on_attention(call, masses.by_word if masses else None)
            return output

        def on_layer(layer: int, tokens: Tensor) -> None:
            pool.add(layer, tokens.flatten(0, 1))
            if batch.start == 0 and layer in request.sample_layers:
                kept = tokens[0, torch.from_numpy(word_tokens[request.sample_positions])]
                self.samples[layer] = kept.float().cpu().numpy()
            if inspection:
                inspection.on_layer(tokens)
            self.on_layer(len(ids))

        with ExitStack() as hooks:
            for change in request.changes:
                hooks.enter_context(change(request.walks[batch], word_tokens))
            hooks.enter_context(replacing_attention(self.model, attend))
            if inspection:
                hooks.enter_context(inspection.hooked(self.model))
            decoded = run_decoder(self.model, ids, on_layer)
            predicted = self._predict(batch, ids, decoded)
        self.predicted.append(predicted)
        if inspection:
            self.inspected = inspection.fields(self.blocks)

    def _nodes_at(self, batch: slice, tokens: Ints, elsewhere: int) -> Tensor:
        """As (walk, token): the walks' nodes at these `tokens`, and `elsewhere` at all others."""
        nodes = np.full(np.shape(self.ids[batch]), elsewhere)
        nodes[:, tokens] = self.request.walks[batch]
        return torch.from_numpy(nodes).to(self.device)

    def _token_types(self, batch: slice) -> TokenTypes:
        """The first token always counts as a sink, as in arXiv 2507.13540."""
        nodes = self._nodes_at(batch, self.word_tokens[batch.start], self.words)
        sinks = [token for token in sorted({0, *self.sinks}) if token < nodes.shape[1]]
        nodes[:, sinks] = self.words
        return TokenTypes(nodes, node_relations(self.request.graph).to(self.device), tuple(sinks))

    def _predict(self, batch: slice, ids: Tensor, decoded: Any) -> Predictions:
        """Score the tokens at which the model chooses the next word, after any separator."""
        tokenisation = self.request.tokenisation
        choosing = self.word_tokens[batch.start] + len(tokenisation.shared)
        choices = torch.tensor(tokenisation.choices, device=self.device)
        adjacent = torch.from_numpy(self.request.graph.steps).to(self.device)
        nodes = self._nodes_at(batch, choosing, 0)
        keep = keeps_log_probabilities(self.request.walks, tokenisation.words)
        probability, likeliest, logs = predict(
            self.model, ids, decoded, choices, adjacent, nodes, keep
        )
        chosen_logs = None if logs is None else logs[:, choosing]
        return Predictions(probability[:, choosing], likeliest[:, choosing], chosen_logs)

    def record(self) -> Record:
        request, model, arrows = self.request, self.model, self.request.graph.adjacency > 0
        probability = np.concatenate([batch.neighbour_probability for batch in self.predicted])
        logs = [each for *_, each in self.predicted if each is not None]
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
            predictions=np.concatenate([batch.likeliest for batch in self.predicted]),
            word_log_probabilities=np.concatenate(logs) if logs else None,
            source={"device": _hardware(model), "dtype": str(model.dtype).removeprefix("torch.")}
            | limitations(model),
            skipped=self.skipped,
            texts=tuple(map(request.tokenisation.text, request.walks)),
            token_ids=np.array(list(zip_longest(*self.ids, fillvalue=-1))).T,
            word_tokens=self.word_tokens,
            **self.sums.pooled(),
            **self.shares.fields(request.walks.size, directed=(arrows != arrows.T).any()),
            **self.inspected,
        )


def measure(
    model: Any, request: Request, batch_size: int, on_layer: Callable[[int], Any]
) -> Record:
    measurement = Measurement(model, request, on_layer)
    for start in range(0, len(request.walks), batch_size):
        measurement.run_batch(slice(start, start + batch_size))
    return measurement.record()


def _hardware(model: Any) -> str:
    devices = {parameter.device for parameter in model.parameters() if not parameter.is_meta}
    accelerators = [device for device in devices if device.type != "cpu"]
    return " + ".join(sorted(map(device_name, accelerators or [torch.device("cpu")])))

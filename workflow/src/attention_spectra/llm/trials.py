"""Reads trials with a loaded model, under the intervention that each names."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.core.prompt import Prompt
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import spaced_layers
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.graphs.walks import random_walk
from attention_spectra.llm.ablation import matched_heads, top_heads
from attention_spectra.llm.engine.anatomy import blocks_of
from attention_spectra.llm.engine.batches import Request
from attention_spectra.llm.heads import ablated, head_scores
from attention_spectra.llm.interventions import mode_directions, without_directions
from attention_spectra.llm.probe import run_request
from attention_spectra.llm.text.tokenisation import tokenise

Change = Mapping[str, Any]  # a trial's `silenced`


@dataclass
class Reader:
    model: Any
    tokenizer: Any
    batch_size: int | None = None
    _scores: dict[int, dict[str, Floats]] = field(default_factory=dict)  # by seed
    _means: dict[tuple[Any, ...], Floats] = field(default_factory=dict)  # by walk and layer

    def read(self, graph: Graph, trial: Trial) -> Record:
        """Blocks are inspected on a single intact walk that is followed through its context."""
        blocks, change = len(blocks_of(self.model)), trial.silenced or {}
        request = Request(
            graph=replace(graph, words=trial.words),
            walks=trial.walks,
            tokenisation=tokenise(self.tokenizer, trial.words, Prompt(**trial.prompt or {})),
            windows=trial.windows,
            sample_layers=np.arange(blocks + 1)
            if trial.sample_every_layer
            else spaced_layers(blocks),
            sample_positions=trial.sample_positions,
            attention=not change,
            inspect=not change and len(trial.walks) == 1 and len(trial.windows) > 1,
            substituted=dict(enumerate(np.array(change.get("shares", [])), change.get("first", 0))),
            neighbours=change.get("neighbours", True),
        )
        with self._without_heads(change, request), self._without_modes(change, request):
            record = run_request(self.model, request, self.batch_size, progress=False)
        return record if trial.full_width else record.compact()

    def _without_heads(self, change: Change, request: Request) -> AbstractContextManager[None]:
        heads = change.get("heads", [])
        if "top" in change:
            if (seed := change["seed"]) not in self._scores:
                self._scores[seed] = head_scores(self.model, self.tokenizer, seed)
            heads = top_heads(scores := self._scores[seed][change["top"]], change["count"])
            if "matched" in change:
                heads = matched_heads(heads, scores.shape, change["matched"])
        return ablated(self.model, heads, change.get("to_mean", False), _opening(request))

    def _without_modes(self, change: Change, request: Request) -> AbstractContextManager[None]:
        """The directions come from another walk, so that they are not fitted to this one."""
        if "modes" not in change:
            return nullcontext()
        graph, length, layer = request.graph, request.walks.shape[1], change["layer"]
        if (key := (change["seed"], graph.words, length, layer)) not in self._means:
            walk = random_walk(graph, length, change["seed"])
            other = replace(request, walks=walk[None], sample_positions=NO_SAMPLE)
            means = run_request(self.model, other, 1, progress=False).word_means
            self._means[key] = means[layer, -1].copy()
        means = self._means[key]
        directions = mode_directions(means, graph, change["modes"], change["seed"])
        centre = np.nanmean(means, axis=0)
        return without_directions(self.model, layer, directions, centre, _opening(request))


def _opening(request: Request) -> int:
    """The tokens that are no part of the walk, or where sinks form: a mean must not stand there."""
    return max(OPENING_TOKENS, min(map(len, request.tokenisation.starts)) - 1)

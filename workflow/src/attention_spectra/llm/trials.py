"""Runs a loaded model on a *trial*, and returns the record of what was measured.

A trial is some walks, the words on the graph's nodes, and perhaps an intervention on the model.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from attention_spectra.core.arrays import Floats
from attention_spectra.core.head_choice import matched_heads, top_heads
from attention_spectra.core.interventions import (
    AblateHeads,
    AblateTopHeads,
    EditStates,
    Head,
    Intervention,
    RemoveModes,
    SubstituteAttention,
)
from attention_spectra.core.pooling import OPENING_TOKENS
from attention_spectra.core.prompt import Prompt
from attention_spectra.core.record import Record
from attention_spectra.core.trial import Trial
from attention_spectra.core.windows import spaced_layers
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.graphs.walks import random_walk
from attention_spectra.llm.engine.anatomy import blocks_of
from attention_spectra.llm.engine.batches import Change, Request
from attention_spectra.llm.heads import ablating, head_counts, head_scores
from attention_spectra.llm.interventions import editing_states, mode_directions, without_directions
from attention_spectra.llm.probe import check_model, run_request
from attention_spectra.llm.text.tokenisation import tokenise


@dataclass
class TrialRunner:
    """A model and its tokenizer. It keeps the results that several trials can share."""

    model: Any
    tokenizer: Any
    batch_size: int | None = None
    _limitations: dict[str, str] | None = None  # from `check_model`, at the first trial
    _head_scores: dict[int, dict[str, Floats]] = field(default_factory=dict)  # by seed
    _word_means: dict[tuple[Any, ...], Floats] = field(default_factory=dict)  # by walk and layer

    def run(self, graph: Graph, trial: Trial) -> Record:
        request = intact = self._request(graph, trial)
        for part in trial.intervention.parts if trial.intervention else ():
            request = self._with_intervention(part, request, intact)
        record = self._measure(request, self.batch_size)
        return record if trial.full_width else record.compact()

    def _measure(self, request: Request, batch_size: int | None) -> Record:
        if self._limitations is None:
            self._limitations = check_model(self.model, request)
        return run_request(self.model, request, self._limitations, batch_size, progress=False)

    def _request(self, graph: Graph, trial: Trial) -> Request:
        blocks, intervention = len(blocks_of(self.model)), trial.intervention
        sample_layers = np.arange(blocks + 1) if trial.sample_every_layer else spaced_layers(blocks)
        # The diagnostics of each block need one walk, several windows and no intervention.
        follows_one_walk = len(trial.walks) == 1 and len(trial.windows) > 1
        return Request(
            graph=replace(graph, words=trial.words),
            walks=trial.walks,
            tokenisation=tokenise(self.tokenizer, trial.words, Prompt(**trial.prompt or {})),
            windows=trial.windows,
            sample_layers=sample_layers,
            sample_positions=trial.sample_positions,
            attention=intervention is None,
            inspect=intervention is None and follows_one_walk,
        )

    def _with_intervention(self, part: Intervention, request: Request, intact: Request) -> Request:
        if isinstance(part, SubstituteAttention):
            shares = dict(enumerate(np.array(part.shares), part.first_block))
            return replace(request, substituted=shares, neighbours=part.neighbours)
        return replace(request, changes=[*request.changes, self._change(part, intact)])

    def _change(self, part: Intervention, intact: Request) -> Change:
        model = self.model
        # Attention sinks form on the opening tokens, so no mean must replace their states.
        opening = max(OPENING_TOKENS, min(map(len, intact.tokenisation.starts)) - 1)
        match part:
            case AblateHeads(heads, to_mean):
                counts = head_counts(model)
                return lambda *_: ablating(model, heads, to_mean, opening, counts)
            case AblateTopHeads(to_mean=to_mean):
                return self._change(AblateHeads(self._top_heads(part), to_mean), intact)
            case RemoveModes(modes, layer, seed):
                means = self._means_on_another_walk(intact, layer, seed)
                directions = mode_directions(means, intact.graph, modes, seed)
                centre = np.nanmean(means, axis=0)
                return lambda *_: without_directions(model, layer, directions, centre, opening)
            case EditStates(layer, _, function) if function is not None:
                return partial(editing_states, model, layer, function)
        raise TypeError(f"{part} cannot be carried out")

    def _top_heads(self, ablation: AblateTopHeads) -> list[Head]:
        seed = ablation.seed
        if seed not in self._head_scores:
            self._head_scores[seed] = head_scores(self.model, self.tokenizer, seed)
        scores = self._head_scores[seed][ablation.score]
        heads = top_heads(scores, ablation.count)
        if ablation.matched_seed is None:
            return heads
        return matched_heads(heads, scores.shape, ablation.matched_seed)

    def _means_on_another_walk(self, request: Request, layer: int, seed: int) -> Floats:
        """Each word's mean state on a held-out walk, so that nothing is fitted to this one."""
        graph, length = request.graph, request.walks.shape[1]
        key = (seed, graph.fingerprint, graph.words, length, layer, *request.windows[-1])
        if key not in self._word_means:
            walk = random_walk(graph, length, seed)
            other = replace(request, walks=walk[None], sample_positions=NO_SAMPLE)
            record = self._measure(other, batch_size=1)
            self._word_means[key] = record.word_means[layer, -1].copy()
        return self._word_means[key]

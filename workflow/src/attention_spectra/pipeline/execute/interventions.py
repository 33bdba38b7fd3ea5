"""Turns a set of interventions into trials: each clean walk again, with the model changed.

What is changed depends on the model's intact records, such as which heads attend to neighbours.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from attention_spectra.core.errors import InputError
from attention_spectra.core.interventions import (
    AblateHeads,
    AblateTopHeads,
    Intervention,
    RemoveModes,
    SubstituteAttention,
)
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.ablation import matched_heads, top_heads
from attention_spectra.metrics.subject import Subject
from attention_spectra.pipeline.params.models import (
    AttentionSubstitutions,
    HeadAblations,
    InterventionSet,
    ModeRemovals,
)

Conditions = Iterator[tuple[str, Intervention]]


def intervened_trials(
    graph: Graph, clean: Sequence[Trial], intact: Sequence[Record], interventions: InterventionSet
) -> list[Trial]:
    """Return each `clean` trial under each intervention. `intact` has those trials' records."""
    subject = Subject(graph, spectrum(graph), list(intact))
    return [
        replace(trial, condition=condition, intervention=intervention, sample_positions=NO_SAMPLE)
        for trial in clean
        for condition, intervention in _conditions(interventions, subject, trial.placement)
    ]


def check_head_counts(ablations: HeadAblations, heads: int) -> None:
    """Refuse to ablate more heads than the model's total."""
    most = max(_head_counts(ablations, heads))
    if most > heads:
        raise InputError(
            f"config key `extended.ablated_heads`: the model has at most {heads} heads, "
            f"fewer than {most}; lower it"
        )


def _conditions(interventions: InterventionSet, intact: Subject, placement: int) -> Conditions:
    match interventions:
        case HeadAblations():
            return _head_ablations(interventions, intact, placement)
        case AttentionSubstitutions():
            return _attention_substitutions(intact, placement)
        case ModeRemovals(seed):
            return _mode_removals(intact, placement, seed)


def _head_counts(ablations: HeadAblations, heads: int) -> list[int]:
    counts = ablations.counts or [max(1, round(share * heads)) for share in ablations.shares]
    return sorted(set(counts))


def _head_ablations(ablations: HeadAblations, intact: Subject, placement: int) -> Conditions:
    """Ablate the top induction, previous-token and neighbour heads, and random ones as controls.

    Neighbour heads are ranked on the other placements. A count beyond the heads that were
    measured, as in a hybrid model, is left out.
    """
    if intact.clean[0].source.keys() & {"no_attention", "no_ablation"}:
        return
    others = [r for index, r in enumerate(intact.clean) if index != placement] or intact.clean
    on_neighbours = np.array([record.attention_share for record in others]).mean(axis=0)[..., 1]
    is_measured = ~np.isnan(on_neighbours)
    control_seed = derive_seed(ablations.seed, "random heads", placement)
    score_seed, to_mean = derive_seed(ablations.seed, "head scores"), ablations.to_mean
    for count in _head_counts(ablations, int(is_measured.sum())):
        if count > is_measured.sum():
            continue
        for score in ("induction", "previous_token"):
            top = AblateTopHeads(score, count, score_seed, to_mean)
            yield f"{score}-{count}", top
            if to_mean:
                yield f"like_{score}-{count}", replace(top, matched_seed=control_seed)
        neighbour_heads = top_heads(on_neighbours, count)
        yield f"neighbour-{count}", AblateHeads(neighbour_heads, to_mean)
        if to_mean:
            matched = matched_heads(neighbour_heads, on_neighbours.shape, control_seed)
            yield f"like_neighbour-{count}", AblateHeads(matched, to_mean)
        else:
            draws = np.random.default_rng(control_seed).random(on_neighbours.shape)
            anywhere = top_heads(np.where(is_measured, draws, np.nan), count)
            yield f"random-{count}", AblateHeads(anywhere)


def _attention_substitutions(intact: Subject, placement: int) -> Conditions:
    """Substitute from each quarter of the depth on, and from the middle on without neighbours."""
    record = intact.clean[placement]
    if "no_attention" in record.source or intact.has_tokens_between_words:
        return
    shares = np.nan_to_num(record.measured("attention_share")).round(4)
    for first in sorted({len(shares) * quarter // 4 for quarter in range(4)}):
        yield f"ideal-{first}", SubstituteAttention(first, shares[first:].tolist(), True)
    middle = len(shares) // 2
    yield f"indifferent-{middle}", SubstituteAttention(middle, shares[middle:].tolist(), False)


def _mode_removals(intact: Subject, placement: int, seed: int) -> Conditions:
    """Remove modes at the layer where the other placements draw the graph best."""
    layer = max(int(intact.layers[placement]), 1)
    for modes in ("low", "high", "random"):
        yield f"without_{modes}", RemoveModes(modes, layer, derive_seed(seed, "modes", placement))

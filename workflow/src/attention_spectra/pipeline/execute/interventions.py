"""The trials that read a clean walk again with the model changed. They need its intact records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from attention_spectra.core.errors import InputError
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.core.trial import Trial
from attention_spectra.graphs.graph import Graph
from attention_spectra.graphs.spectra import spectrum
from attention_spectra.graphs.trials import NO_SAMPLE
from attention_spectra.llm.ablation import matched_heads, top_heads
from attention_spectra.metrics.subject import Subject

Settings = Mapping[str, Any]
Changes = Iterator[tuple[str, dict[str, Any]]]  # conditions, each with a trial's `silenced`


def _asked_counts(settings: Settings, heads: int) -> list[int]:
    """The `counts` if there are any, else the `shares` of all heads."""
    counts = settings["counts"] or [max(1, round(share * heads)) for share in settings["shares"]]
    return sorted(set(counts))


def check_head_counts(settings: Settings, heads: int) -> None:
    if (most := max(_asked_counts(settings, heads))) > heads:
        raise InputError(
            f"config key `extended.ablated_heads`: the model has at most {heads} heads, "
            f"fewer than {most}; lower it"
        )


def heads(intact: Subject, placement: int, settings: Settings) -> Changes:
    """Induction and previous-token heads take the model to rank, so their ranking names them.

    Counts beyond the heads that were followed, as in a hybrid model, are left out.
    """
    if {"no_attention", "no_ablation"} & intact.clean[0].source.keys():
        return
    others = [r for index, r in enumerate(intact.clean) if index != placement] or intact.clean
    neighbour = np.array([record.attention_share for record in others]).mean(axis=0)[..., 1]
    seed, to_mean = settings["seed"], settings.get("to_mean", False)
    drawn, absent = derive_seed(seed, "random heads", placement), np.isnan(neighbour)
    kinds, followed = ("induction", "previous_token", "neighbour"), int((~absent).sum())
    for count in (count for count in _asked_counts(settings, followed) if count <= followed):
        ranking = {"count": count, "seed": derive_seed(seed, "head scores")}
        top: dict[str, dict[str, Any]] = {kind: {"top": kind, **ranking} for kind in kinds[:2]}
        top["neighbour"] = {"heads": top_heads(neighbour, count)}
        if not to_mean:
            anywhere = np.random.default_rng(drawn).random(neighbour.shape)
            top["random"] = {"heads": top_heads(np.where(absent, np.nan, anywhere), count)}
            yield from ((f"{kind}-{count}", change) for kind, change in top.items())
            continue
        for kind, change in top.items():
            like = {**change, "matched": drawn}
            if "heads" in change:
                like = {"heads": matched_heads(change["heads"], neighbour.shape, drawn)}
            yield f"{kind}-{count}", {**change, "to_mean": True}
            yield f"like_{kind}-{count}", {**like, "to_mean": True}


def attention(intact: Subject, placement: int, _settings: Settings) -> Changes:
    """From each quarter of the depth on; and from the middle on, with no taste for neighbours."""
    if "no_attention" in intact.clean[placement].source or intact.has_tokens_between_words:
        return
    shares = np.nan_to_num(intact.clean[placement].measured("attention_share")).round(4)
    firsts = sorted({len(shares) * quarter // 4 for quarter in range(4)})
    for first, neighbours in (*product(firsts, [True]), (len(shares) // 2, False)):
        change = {"first": first, "shares": shares[first:].tolist(), "neighbours": neighbours}
        yield f"{'ideal' if neighbours else 'indifferent'}-{first}", change


def modes(intact: Subject, placement: int, settings: Settings) -> Changes:
    """At the layer where the other placements draw the graph best."""
    layer, seed = max(int(intact.layers[placement]), 1), settings["seed"]
    for kind in ("low", "high", "random"):
        change = {"modes": kind, "layer": layer, "seed": derive_seed(seed, "modes", placement)}
        yield f"without_{kind}", change


def changed_trials(
    graph: Graph, trials: Sequence[Trial], intact: Sequence[Record], settings: Settings
) -> list[Trial]:
    """Each clean trial, under the changes of the function that `settings` names as `change`."""
    subject = Subject(graph, spectrum(graph), list(intact))
    changes = globals()[settings["change"]]
    changed = []
    for trial in (trial for trial in trials if trial.condition == "clean"):
        for condition, change in changes(subject, trial.placement, settings):
            unsampled = replace(trial, sample_positions=NO_SAMPLE)
            changed.append(replace(unsampled, condition=condition, silenced=change))
    return changed

"""Each claim holds on one table, fails when any one condition is broken, and needs four rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from study_claims import claims_of

from attention_spectra.findings.extended.model_scaling import slope_interval
from attention_spectra.findings.extended.rival_operators import OPERATORS
from attention_spectra.metrics.verdicts import Claim

claims = claims_of("extended")

WHOLE = {"missing_words": 0, "words": 16, "high_modes": 13, "guess": 0.2, "predicted": True}
CHANCE = {**WHOLE, "alignment": 0.7, "null_mean": 0.13, "null_99": 0.24, "control": 0.2}
ABLATED = {**WHOLE, "kind": "induction heads", "heads": 8, "accuracy": 0.3, "null_99": 0.24} | {
    f"{model}_{outcome}": 0.6
    for model in ("random", "intact")
    for outcome in ("accuracy", "alignment")
}
SUBSTITUTED = {
    **CHANCE,
    **{"accuracy": 0.5, "intact_accuracy": 0.5, "flat_accuracy": 0.2},
    **{"own_word_alignment": 0.5, "intact_own_word_alignment": 0.5, "flat_own_word_alignment": 0.1},
}
SUPPORT = {
    "emergence": (
        {**CHANCE, "graph": "grid", "energy": 0.5, "accuracy_gain": 0.3},
        [{"alignment": 0.15}, {"energy": 1.1}, {"accuracy_gain": 0.0}],
    ),
    "transition": (
        {"graph": "grid", "gain": 0.5, "bend": 0.1, "control": 0.0},
        [{"gain": 0.0}, {"bend": -0.1}],
    ),
    "transition_scaling": ({"exponent": 1.0}, [{"exponent": -0.5}]),
    "semantic_prior": (
        {"usual_in_first_pair": 0.9, "new_in_second_pair": 0.9, "null": 1 / 3}
        | {"largest_word": 0.2, "shuffled_usual": 0.9},
        [{"usual_in_first_pair": 0.1}, {"new_in_second_pair": 0.1}],
    ),
    "new_order_learnt": (
        {"closeness": 0.7, "shuffled_closeness": 0.3, "control_closeness": 0.8}
        | {"largest_word_where_closest": 0.2},
        [{"closeness": 0.45}, {"shuffled_closeness": 0.7}],
    ),
    "ablation_accuracy": (ABLATED, [{"accuracy": 0.6}]),
    "ablation_geometry": ({**ABLATED, "alignment": 0.2}, [{"alignment": 0.6}]),
    "ideal_attention": (SUBSTITUTED, [{"accuracy": 0.4}, {"own_word_alignment": 0.15}]),
    "neighbour_attention_needed": (
        SUBSTITUTED,
        [{"flat_accuracy": 0.5}, {"flat_own_word_alignment": 0.5}],
    ),
    "low_modes_used": (
        {**WHOLE, "intact": 0.5, "low modes": 0.2, "high modes": 0.4, "random modes": 0.4},
        [{"low modes": 0.42}],
    ),
    "off_walk": (
        {**CHANCE, "shuffled": 0.2},
        [{"alignment": 0.15}, {"shuffled": 0.7}, {"control": 0.7}],
    ),
    "filter_response": (
        {**WHOLE, "correlation": 0.4, "shuffled_correlation": -0.3},
        [{"correlation": 0.0}, {"shuffled_correlation": 0.5}],
    ),
    "filter_strength": (
        {**WHOLE, "strength": 1.0, "shuffled_strength": 0.0},
        [{"strength": 0.3}, {"strength": 3.0}],
    ),
    "filter_by_layer": (
        {**WHOLE, "layer_correlation": 0.4, "shuffled_layer_correlation": 0.0},
        [{"layer_correlation": -0.1}],
    ),
    "noise_tolerance": ({**CHANCE, "noise": "0.2"}, [{"alignment": 0.15}]),
    "bridge": (
        {
            **CHANCE,
            "attention head": 0.7,
            "head, shuffled walk": 0.2,
            "head, control": 0.7,
            "SVD": 0.7,
        },
        [{"attention head": 0.15}, {"head, shuffled walk": 0.8}],
    ),
}


def table(row, placements=4):
    rng = np.random.default_rng(0)
    columns = {
        k: rng.normal(v, 0.005, placements) if isinstance(v, float) else v for k, v in row.items()
    }
    return pd.DataFrame({"placement": range(placements), "nodes": range(placements), **columns})


def verdicts(judged):
    return {c.verdict for c in ([judged] if isinstance(judged, Claim) else judged.values())}


@pytest.mark.parametrize("name", SUPPORT)
def test_a_claim_follows_its_evidence(name):
    judge, (row, faults) = getattr(claims, name), SUPPORT[name]
    assert verdicts(judge(table(row))) == {"holds"}
    assert verdicts(judge(table(row, placements=3))) == {"inconclusive"}
    for fault in faults:
        assert verdicts(judge(table(row | fault))) == {"fails"}


@pytest.mark.parametrize(
    ("best", "check", "verdict"),
    [
        (("M", "walk", "M"), "holds", "holds"),
        (("M", "walk", "walk"), "holds", "fails"),
        (("walk", "walk", "M"), "fails", "not applicable"),
        (("M", "M", "M"), "fails", "not applicable"),
    ],
)
def test_an_operator_is_named_only_where_the_test_works(best, check, verdict):
    producers = ("synthetic model", "previous-token control", "model")
    evidence = pd.concat(
        table({**dict.fromkeys(OPERATORS, 0.2), name: 0.1, "producer": producer, "graph": "g"})
        for producer, name in zip(producers, best, strict=True)
    )
    assert verdicts(claims.operator_identified(evidence)) == {check}
    assert verdicts(claims.rival_operators(evidence)) == {verdict}


@pytest.mark.parametrize(
    ("sizes", "verdict"),
    [((1, 2, 4, 8), "holds"), ((8, 4, 2, 1), "fails"), ((1, 2, 4), "not applicable")],
)
def test_models_and_not_placements_are_the_replicates_of_scaling(sizes, verdict):
    models = (
        {"model": f"m{k}", "parameters": size, "alignment": 0.1 * k, "accuracy": 0.1 * k}
        | {"excess_errors": 90.0 - k}
        | {f"control_{name}": 0.1 for name in ("alignment", "accuracy", "excess_errors")}
        for k, size in enumerate(sizes)
    )
    cases = claims.model_scaling(pd.concat(table(model, 50) for model in models))
    assert verdicts(cases) == {verdict} and len(cases["accuracy"].measured.points) == len(sizes)


def test_the_slopes_interval_is_that_of_least_squares():
    x, y = np.random.default_rng(0).normal(size=(2, 6))
    fit, found = stats.linregress(x, y), slope_interval(x, y)
    assert found.high == pytest.approx(fit.slope + stats.t.ppf(0.975, 4) * fit.stderr)


@pytest.mark.parametrize("name", ["ideal_attention", "low_modes_used", "ablation_accuracy"])
def test_a_model_that_only_guesses_has_no_accuracy_to_lose(name):
    assert verdicts(getattr(claims, name)(table(SUPPORT[name][0] | {"guess": 0.9}))) == {
        "not applicable"
    }


@pytest.mark.parametrize("name", ["semantic_prior", "new_order_learnt"])
def test_one_outlying_word_cannot_decide_a_claim_on_the_weekdays(name):
    row, (fault, _) = SUPPORT[name]
    outlier = {"largest_word": 0.85, "largest_word_where_closest": 0.85}
    claim = getattr(claims, name)(table(row | fault | outlier))
    assert claim.verdict == "not applicable" and "One outlying word holds 8" in claim.note


@pytest.mark.parametrize(("slope", "verdict"), [(1, "holds"), (-1, "fails")])
def test_better_predictors_may_store_a_smoother_graph_or_a_rougher_one(slope, verdict):
    accuracy = np.linspace(0.3, 0.8, 6)
    own_word = 0.5 + slope * (accuracy - 0.5) + np.random.default_rng(0).normal(0, 0.02, 6)
    models = pd.DataFrame({"model": range(6), "accuracy": accuracy, "own_word_alignment": own_word})
    assert claims.smoother_when_better(models).verdict == verdict
    assert claims.smoother_when_better(models[:3]).verdict == "not applicable"

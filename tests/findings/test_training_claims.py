"""Each claim of the training study, on evidence for which it must hold and must fail."""

import numpy as np
import pandas as pd
import pytest
from study_claims import claims_of

from attention_spectra.metrics.verdicts import Claim

claims = claims_of("training")

LOSSES = {"bigram_loss": 1.8, "bayes_loss": 1.5}
CURVE = pd.DataFrame(
    {"setting": "loops 0", "step": [0, 100, 1500], "loss": [4.0, 2.4, 1.6], **LOSSES}
    | {"neighbour_lead": [0.0, 0.0, 0.6], "alignment": [0.15, 0.6, 0.9], "own_word_alignment": 0.1}
)
ENDS = pd.DataFrame(
    {"setting": ["loops 0", "loops 1"], "loops": [0, 1], "tilt": [-1.0, 2.0], "first_tilt": 0.0}
    | {"loss": 1.6, **LOSSES, "own_word_alignment": 0.5, "code_cosine": 0.5, "excess_errors": 0.05}
    | {"second_hop_gain": 0.2, "synthetic_second_hop_gain": 0.2}
)
# For each claim: evidence on which it holds, and changes of which each makes it fail.
CASES = {
    "learns_in_context": (CURVE, [{"loss": [4.0, 2.4, 2.3]}]),
    "heads_learn_neighbours": (
        CURVE,
        [{"neighbour_lead": [0, 0, 0.05]}, {"neighbour_lead": [0.7, 0.6, 0.6]}],
    ),
    "geometry_before_learning": (CURVE, [{"alignment": [0.15, 0.16, 0.9]}]),
    "trained_low_pass": (ENDS[1:], [{"tilt": -1.0}, {"first_tilt": 2.0}]),
    "sign_follows_loops": (ENDS, [{"tilt": [1.0, 2.0]}, {"tilt": [-2.0, -1.0]}]),
    "depth_repeats_filter": (ENDS, [{"second_hop_gain": 0.02}]),
    "denoising_needs_low_pass": (ENDS, [{"excess_errors": [-0.03, 0.05]}]),
}


def judged(name, one_seed, seeds=5):
    rng = np.random.default_rng(0)
    table = pd.concat([one_seed.assign(seed=seed) for seed in range(seeds)], ignore_index=True)
    measured = table.select_dtypes(float).columns
    table[measured] += rng.normal(0, 0.003, table[measured].shape)
    cases = getattr(claims, name)(table)
    return [cases] if isinstance(cases, Claim) else list(cases.values())


@pytest.mark.parametrize("name", vars(claims))
def test_a_claim_follows_its_evidence(name):
    evidence, faults = CASES[name]
    assert {claim.verdict for claim in judged(name, evidence)} == {"holds"}
    assert {claim.verdict for claim in judged(name, evidence, seeds=3)} == {"inconclusive"}
    for fault in faults:
        assert {claim.verdict for claim in judged(name, evidence.assign(**fault))} == {"fails"}


def test_a_run_that_has_not_learnt_is_named_and_counted():
    (claim,) = judged("heads_learn_neighbours", CURVE.assign(loss=2.4))
    assert "did not beat the bigram counter" in claim.note and "seed 4 of loops 0" in claim.note
    assert len(claim.measured.points) == 5


@pytest.mark.parametrize("name", ["sign_follows_loops", "denoising_needs_low_pass"])
def test_one_low_pass_setting_cannot_test_a_contrast(name):
    assert judged(name, ENDS[1:])[0].verdict == "not applicable"

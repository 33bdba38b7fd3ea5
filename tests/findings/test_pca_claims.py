"""Tests the PCA study's claims on made-up evidence.

Each claim holds on evidence that fits it, fails once that is spoilt, and is inconclusive on three
runs.
"""

import numpy as np
import pandas as pd
import pytest
from study_claims import claims_of

from attention_spectra.core.tsv import read_table, write_table

claims = claims_of("pca")
CLAIMS = [name.replace("_", "-") for name in vars(claims)]

POINTS = pd.DataFrame(
    {
        "kind": ["maximum", "minimum", "minimum", "saddle", "saddle"],
        "axis": [0, 1, 1, 2, 2],
        "sign": [0, 1, -1, 1, -1],
        "on_leading": [0, 1, 1, 0, 0],
        "distance": 1e-12,
        "off_axis": 1e-12,
        "dimension": 2,
        "length": 6,
    }
)
FINITE = pd.concat(
    POINTS.assign(role=role, distance=distance)
    for role, distance in (("short", 0.03), ("main", 0.01), ("long", 0.005))
)
ENDS = pd.DataFrame(
    {"exact": [0.9999], "sampled": 0.998, "null": 0.35, "control": 0.4, "dimension": 5, "length": 6}
)
RISKS = pd.DataFrame({"printed": [4.62], "corrected": 4.62, "sampled": 4.63})
LENGTHS = np.array([10, 100, 1000])
SLOPES = pd.DataFrame(
    {"kappa": kappa, "order": order, "slope": -0.3, "shortest": 10, "longest": 10_000}
    for kappa in (1, 2)
    for order in ("value", "gradient", "Hessian")
)
SWEEP = pd.DataFrame(
    {"head": head, "dimension": d, "steps": 5000, "untrained": 0.2, "cosine": 0.999}
    for head in ("softmax", "linear")
    for d in (3, 98)
)
MINIMA = pd.DataFrame({"length": [10, 10_000, 10**6], "distance": [0.1, 0.005, 0.001]})

ONE_RUN = {
    "linear-landscape": POINTS,
    "wishart-limit": MINIMA,
    "recovery-across-dimensions": SWEEP,
    "infinite-landscape": POINTS,
    "finite-landscape": FINITE,
    "wishart-landscape": POINTS,
    "softmax-recovers-pc": ENDS,
    "linear-recovers-pc": ENDS,
    "wishart-recovers-spike": ENDS,
    "oja-equivalence": pd.DataFrame({"gap": [1e-9], "cosine": 1.0}),
    "concentration": SLOPES,
    "encoding-law": pd.DataFrame({"error": [0.001], "null": 1.0}),
    "wasserstein-rate": pd.DataFrame({"length": LENGTHS, "distance": 1 / LENGTHS, "floor": 1e-5}),
    "linear-risk-formula": RISKS,
    "linear-risk-formula-corrected": RISKS,
}
SPOILT = [
    ("infinite-landscape", POINTS.iloc[:-1]),
    ("infinite-landscape", pd.concat([POINTS, POINTS.iloc[-1:]])),
    ("infinite-landscape", POINTS.replace("saddle", "minimum")),
    ("infinite-landscape", POINTS.assign(distance=1e-4)),
    ("finite-landscape", FINITE.replace("saddle", "maximum")),
    ("finite-landscape", FINITE.replace({"role": {"short": "long", "long": "short"}})),
    ("finite-landscape", FINITE.assign(off_axis=0.1)),
    ("finite-landscape", FINITE[FINITE["kind"] != "minimum"]),
    ("wishart-landscape", POINTS.assign(on_leading=0.2)),
    ("wishart-landscape", POINTS.assign(distance=1e-4)),
    ("wishart-landscape", POINTS.replace("saddle", "degenerate")),
    ("softmax-recovers-pc", ENDS.assign(sampled=0.98)),
    ("softmax-recovers-pc", ENDS.assign(exact=0.98)),
    ("linear-recovers-pc", ENDS.assign(sampled=0.0)),
    ("wishart-recovers-spike", ENDS.assign(sampled=0.35)),
    ("oja-equivalence", ONE_RUN["oja-equivalence"].assign(gap=1e-3)),
    ("oja-equivalence", ONE_RUN["oja-equivalence"].assign(cosine=0.5)),
    ("linear-landscape", POINTS.iloc[:-1]),
    ("linear-landscape", POINTS.assign(distance=1e-4)),
    ("wishart-limit", MINIMA.assign(distance=[0.001, 0.005, 0.01])),
    ("recovery-across-dimensions", SWEEP.assign(cosine=[1, 1, 1, 0.9])),
    ("encoding-law", ONE_RUN["encoding-law"].assign(error=0.05)),
    ("wasserstein-rate", ONE_RUN["wasserstein-rate"].assign(distance=LENGTHS**-0.005)),
    ("linear-risk-formula", RISKS.assign(printed=4.11)),
    ("linear-risk-formula-corrected", RISKS.assign(corrected=4.8)),
]


@pytest.fixture
def verdict(tmp_path):
    def judge(claim, one_run, runs=10):
        write_table(tmp_path / "t.tsv", pd.concat(one_run.assign(run=run) for run in range(runs)))
        return getattr(claims, claim.replace("-", "_"))(read_table(tmp_path / "t.tsv")).verdict

    return judge


@pytest.mark.parametrize("claim", CLAIMS)
def test_holds_on_fitting_evidence(verdict, claim):
    assert verdict(claim, ONE_RUN[claim]) == "holds"


@pytest.mark.parametrize("runs", [1, 3])
@pytest.mark.parametrize("claim", CLAIMS)
def test_too_few_runs_decide_nothing(verdict, claim, runs):
    assert verdict(claim, ONE_RUN[claim], runs) == "inconclusive"


@pytest.mark.parametrize(("claim", "evidence"), SPOILT)
def test_fails_on_spoilt_evidence(verdict, claim, evidence):
    assert verdict(claim, evidence) == "fails"


def test_every_claim_has_a_failing_case_but_a_bound_that_rises_over_our_lengths():
    assert {claim for claim, _ in SPOILT} == set(CLAIMS) - {"concentration"}


@pytest.mark.parametrize(
    ("claim", "evidence", "outcome"),
    [
        ("concentration", SLOPES.assign(slope=[-1, -1, 0.1, -1, -1, -1]), "inconclusive"),
        ("concentration", SLOPES.assign(slope=[-1, -1, -1, -1, -1, 0.1]), "inconclusive"),
        ("wishart-limit", MINIMA.assign(distance=[0.1, 0.05, 0.05]), "inconclusive"),
        ("wishart-limit", MINIMA.assign(distance=[0.16, 0.022, 0.0085]), "holds"),
        ("recovery-across-dimensions", SWEEP.assign(cosine=[1, 1, 1, 0.97]), "holds"),
    ],
)
def test_no_claim_fails_on_a_margin_or_a_length_of_ours(verdict, claim, evidence, outcome):
    assert verdict(claim, evidence) == outcome


def test_distances_at_the_floor_decide_nothing(verdict):
    at_floor = ONE_RUN["wasserstein-rate"].assign(floor=0.01)
    assert verdict("wasserstein-rate", at_floor) == "inconclusive"


def test_one_wrong_landscape_among_many_does_not_hold():
    runs = [POINTS.assign(run=run) for run in range(9)]
    points = pd.concat([*runs, POINTS.replace("saddle", "minimum").assign(run=9)])
    assert claims.infinite_landscape(points).verdict == "inconclusive"


def test_concentration_says_where_it_holds_and_where_not():
    claim = claims.concentration(pd.concat([SLOPES.assign(slope=[-1] * 5 + [0.1])] * 10))
    assert claim.measured.estimate == pytest.approx(0.1)
    assert "Hessian's gap at κ = 2 is 0.1" in claim.note
    assert "shrink up to κ = 1." in claim.note


@pytest.mark.parametrize(("printed", "fault"), [(4.2, "16.0% too low"), (5.1, "2.0% too high")])
def test_the_note_on_a_wrong_formula_gives_its_error(printed, fault):
    claim = claims.linear_risk_formula(pd.concat([RISKS.assign(printed=printed, sampled=5)] * 10))
    assert claim.note == f"The formula is {fault}; we allow 1%."


def test_recovery_names_its_dimension_and_a_control_that_does_as_well():
    claim = claims.softmax_recovers_pc(pd.concat([ENDS.assign(control=0.998, dimension=7)] * 10))
    assert claim.statement.startswith("In 7 dimensions")
    assert claim.control == pytest.approx(0.998)
    assert "untrained head does about as well" in claim.note

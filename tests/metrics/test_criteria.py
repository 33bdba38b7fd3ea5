import re

import numpy as np
import pandas as pd
import pytest

from attention_spectra.findings import compared, judged, over, under
from attention_spectra.metrics.graph_claims import beyond_chance
from attention_spectra.metrics.intervals import mean_interval

SPREAD = np.array([-1.0, 1] * 4)


@pytest.mark.parametrize(
    ("mean", "spread", "margin", "verdict"),
    [
        (0.5, 0.1, 0, "holds"),
        (-0.5, 0.1, 0, "fails"),
        (0, 0.05, 0, "inconclusive"),
        (0, 0.05, 0.1, "fails"),
        (0, 0.5, 0.1, "inconclusive"),
    ],
)
def test_a_true_zero_is_decided_only_against_a_margin(mean, spread, margin, verdict):
    values = mean + spread * SPREAD
    assert over("", values, margin=margin).verdict == verdict
    assert under("", 3 - values, 3, margin).verdict == verdict


def test_the_replicates_that_a_note_asks_for_decide_the_claim():
    values = 0.3 + SPREAD
    claim = judged("", mean_interval(values), over("it is positive", values))
    needed = int(re.search(r"About (\d+) replicates", claim.note)[1])
    assert claim.verdict == "inconclusive" and 30 < needed < 100
    assert over("", np.resize(values, needed + needed % 2)).verdict == "holds"


def test_a_note_names_the_condition_that_failed_and_no_other():
    conditions = over("the first rises", 5 + SPREAD), over("the second rises", -5 + SPREAD)
    claim = judged("", mean_interval(SPREAD), *conditions)
    assert claim.verdict == "fails" and claim.criterion == "The first rises; the second rises"
    assert "second" in claim.note and "first" not in claim.note


def test_a_note_gives_the_measured_value_and_the_required_one():
    errors = -0.163 + SPREAD / 100
    named = over("it is above −1%", errors, -0.01, name="the formula's error")
    assert named.note == "The formula's error is −0.163 (−0.172 to −0.154); it must be above −0.01."
    assert under("the error vanishes", -errors, 1e-6).note == (
        "The criterion is that the error vanishes, "
        "and the measured value is 0.163 (0.154 to 0.172)."
    )


def test_too_few_replicates_are_mentioned_once():
    claim = judged("", mean_interval([1, 2]), over("a", [1, 2]), under("b", [1, 2]))
    assert claim.note == "There are too few replicates (2) for an interval."


@pytest.mark.parametrize(
    ("lead", "said"), [(5, ""), (0, "does about as well"), (-5, "does better")]
)
def test_a_control_is_mentioned_unless_it_is_beaten(lead, said):
    control = compared("control", np.ones(8), 1 + lead + SPREAD)
    assert control.value == 1 and said in control.note and bool(control.note) == bool(said)


@pytest.mark.parametrize(
    ("mean", "verdict"), [(0.25, "holds"), (0.2, "inconclusive"), (0.1, "fails")]
)
def test_a_mean_is_held_against_the_null_of_that_mean(mean, verdict):
    rows = pd.DataFrame({"alignment": mean + SPREAD / 8, "null_mean": 0.13, "null_99": 0.21})
    assert beyond_chance(rows).verdict == verdict

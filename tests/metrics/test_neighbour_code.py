"""The fit of own code plus neighbours' code, on states in which both are planted."""

from dataclasses import replace

import numpy as np
import pytest
from subjects import source_of, synthetic_subject

from attention_spectra.findings.extended import neighbour_code as finding
from attention_spectra.findings.training.trained_filters import _second_hop_gain, _synthetic_states


@pytest.fixture(scope="module")
def subject():
    return synthetic_subject(placements=8, layers=1)


def with_codes(subject, cosine, size=1.5, second_hop=0.0):
    rng, step = np.random.default_rng(0), subject.graph.transitions
    own, other, far = rng.standard_normal((3, 16, 300))
    as_neighbour = size * (cosine * own + np.sqrt(1 - cosine**2) * other)
    records = []
    for record in subject.clean:
        words = [subject.graph.words.index(word) for word in record.words]
        states = own[words] + step @ as_neighbour[words] + second_hop * step @ step @ far[words]
        noise = rng.normal(0, 0.5, (*record.own_means.shape[:-1], 300))
        records.append(replace(record, own_means=states + noise, word_means=states + noise))
    return replace(subject, clean=records)


def claims_on(subject):
    _, evidence = finding.measure([source_of(subject)], {})
    return [judge(evidence) for judge in finding.CLAIMS.values()]


@pytest.mark.parametrize(
    ("cosine", "verdicts"),
    [
        (0.95, ["holds", "fails", "not applicable"]),
        (0.0, ["fails", "holds", "holds"]),
        (-0.95, ["fails", "fails", "holds"]),
    ],
)
def test_adding_subtracting_and_writing_elsewhere_are_told_apart(subject, cosine, verdicts):
    claims = claims_on(with_codes(subject, cosine))
    assert claims[0].measured.estimate == pytest.approx(cosine, abs=0.06)
    assert [claim.verdict for claim in claims] == verdicts


def test_without_a_neighbours_code_no_direction_is_claimed(subject):
    assert {c.verdict for c in claims_on(with_codes(subject, 0, size=0))} == {"not applicable"}


def test_a_u_that_no_code_makes_is_not_explained(subject):
    rng, step = np.random.default_rng(0), subject.graph.transitions

    def with_new_codes(record):
        states = step @ rng.standard_normal((*record.own_means.shape[:-1], 300))
        return replace(record, own_means=states, word_means=states)

    unexplained = replace(subject, clean=list(map(with_new_codes, subject.clean)))
    assert claims_on(unexplained)[2].verdict == "fails"


def test_a_second_hop_is_found_where_it_is_planted_and_in_the_papers_deep_model(subject):
    def gain(subject):
        states = [record.own_means[-1, -1] for record in subject.clean]
        return _second_hop_gain(subject.clean, states, subject.graph)

    assert gain(with_codes(subject, 0.5)) < 0 and gain(with_codes(subject, 0.5, second_hop=6)) > 0.1
    deep = synthetic_subject(placements=8, layers=4)
    states = [_synthetic_states(record, deep.graph) for record in deep.clean]
    assert _second_hop_gain(deep.clean, states, deep.graph) > 0.02

"""`low-pass` on word means whose spectrum is planted."""

from dataclasses import replace

import numpy as np
import pytest
from subjects import source_of, synthetic_subject, trials_by, with_means

from attention_spectra import load_graph, spectrum
from attention_spectra.findings.extended import word_lists
from attention_spectra.findings.graph import mode_power


@pytest.fixture(scope="module", params=["grid-4x4", "triangular-4x4"])
def subject(request):
    return synthetic_subject(request.param, placements=6)


def judged(subject):
    table, evidence = mode_power.measure([source_of(subject)], {})
    return table, mode_power.CLAIMS["low-pass"](evidence)


def filtered(subject, amplitude):
    """Random means, in which the mode of eigenvalue λ is multiplied by `amplitude(λ)`."""
    modes = subject.modes
    vectors = modes.eigenvectors / np.sqrt(modes.degrees)[:, None]

    def means(record, rng):
        noise = rng.standard_normal((*record.word_means.shape[:-1], 2000))
        return (vectors * amplitude(modes.eigenvalues)) @ noise

    return with_means(subject, means)


@pytest.mark.parametrize(
    ("amplitude", "verdict"),
    [
        pytest.param(lambda values: 1.5 + values, "holds", id="the paper's filter"),
        pytest.param(lambda values: 1.5 - values, "fails", id="high-pass"),
        pytest.param(lambda values: 0 * values + 1, "fails", id="no filter"),
        pytest.param(lambda values: 1 + 9 * (values - 0.1) ** 2, "fails", id="U-shaped"),
    ],
)
def test_only_power_that_falls_all_the_way_is_low_pass(subject, amplitude, verdict):
    table, claims = judged(filtered(subject, amplitude))
    assert claims[""].verdict == verdict
    curve = table[(table["panel"] == "word means") & (table["series"] == "model")]
    ratio = curve["y"] / amplitude(curve["x"]) ** 2
    assert ratio.max() / ratio.min() < 1.15


def test_the_papers_model_is_low_pass_in_both_kinds_of_state(subject):
    _, claims = judged(subject)
    assert [claim.verdict for claim in claims.values()] == ["holds", "holds"]


def test_an_echo_of_the_previous_word_is_low_pass_only_until_that_word_is_taken_out():
    subject = synthetic_subject(placements=6)
    _, claims = judged(replace(subject, clean=subject.control))
    assert claims[""].verdict == "holds" and claims["own-word states"].verdict != "holds"


def test_one_outlying_word_gives_no_verdict(subject):
    def with_an_outlier(record, rng):
        means = rng.standard_normal(record.word_means.shape)
        means[..., 0, :] *= 30
        return means

    claim = judged(with_means(subject, with_an_outlier))[1][""]
    assert claim.verdict == "not applicable" and "outlying word" in claim.note


def test_a_triangular_lattice_has_no_checkerboard():
    graph = load_graph("triangular-4x4")
    assert graph.adjacency.sum() == 2 * (24 + 9)
    assert spectrum(graph).eigenvalues.min() > -0.6


@pytest.mark.parametrize(("spare", "lists"), [(48, 4), (20, 2), (0, 1)])
def test_the_lists_share_no_word_and_read_one_walk(spare, lists):
    words = [f"w{index}" for index in range(spare)]
    trials = trials_by(word_lists.design, load_graph("grid-4x4"), 1, spare_words=words)
    assert len({word for trial in trials for word in trial.words}) == 16 * lists
    assert all(np.array_equal(trial.walks, trials[0].walks) for trial in trials)

import doctest
from dataclasses import replace

import numpy as np
import pytest
import torch
from literal_attention import COV, MU, assert_mean_is, gaussian_tokens, losses
from scipy import stats

from attention_spectra import InputError, linear_risk, softmax_risk
from attention_spectra.pca import objectives, risks
from attention_spectra.pca.quadrature import softmax_moments


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("length", "expected", "tolerance"),
    [(1, 0, 0), (2, 0.933941, 1e-6), (3, 1.352950, 1e-6), (10, 2.1097, 3e-4), (100, 2.4607, 3e-4)],
)
def test_softmax_reference_values(length, expected, tolerance):
    assert softmax_risk(MU, COV, 0.25, length) == pytest.approx(expected, abs=tolerance)


def test_closed_form_reference_values():
    assert softmax_risk(MU, COV, 0.25) == pytest.approx(2.4541016, abs=1e-7)
    assert softmax_risk(MU, COV, 0.25, 10**9) == pytest.approx(2.4541016, abs=1e-4)
    assert linear_risk(MU, COV, 0.25, 10) == pytest.approx(2.62516, abs=1e-5)


def test_docstring_examples():
    assert doctest.testmod(risks) == (0, 2)


@pytest.mark.parametrize("length", [2, 7, 1000])
def test_a_head_at_the_origin_averages_its_prompt(length):
    assert softmax_risk([0, 0, 0], COV, 1, length) == pytest.approx(3.5 * (1 - 1 / length))


def test_very_sharp_attention_is_a_hard_maximum():
    # Of two tokens, the other one wins with probability 1/4, and then E(g_1 − g_2)² is known.
    assert softmax_moments(1e30, 2) == pytest.approx((1 / 2 - 1 / np.pi, 1 / 2), abs=1e-6)


@pytest.mark.parametrize(("lam", "length"), [(0.05, 4), (0.25, 20), (1, 8), (40, 8)])
def test_finite_softmax_against_monte_carlo(rng, lam, length):
    sampled = losses("softmax", gaussian_tokens(rng, COV, 20_000, length), torch.tensor(MU), lam)
    assert_mean_is(sampled, softmax_risk(MU, COV, lam, length), 0.02)


def test_infinite_softmax_is_the_limit_of_literal_attention(rng):
    tokens = gaussian_tokens(rng, COV, 60, 400)
    sampled = losses("softmax", tokens, torch.tensor(MU), 0.1)
    assert_mean_is(sampled, softmax_risk(MU, COV, 0.1), 0.04)


def test_linear_against_monte_carlo_which_rejects_the_printed_formula(rng):
    sampled = losses("linear", gaussian_tokens(rng, COV, 100_000, 4), torch.tensor(MU), 0.15)
    assert_mean_is(sampled, linear_risk(MU, COV, 0.15, 4), 0.02)
    assert objectives.linear(COV, 0.15, 4, printed=True).value(MU) < 0.95 * sampled.mean()


def test_wishart_risks_against_monte_carlo(rng):
    covs = stats.wishart(6, COV).rvs(60_000, random_state=rng)
    sampled = losses("softmax", gaussian_tokens(rng, covs, len(covs), 5), torch.tensor(MU), 0.04)
    assert_mean_is(sampled, objectives.finite_wishart(COV, 0.04, 6, 5, 0.6).value(MU), 0.02)
    each = objectives.infinite_softmax(covs, 0.04).value(MU)
    assert_mean_is(each, objectives.infinite_wishart(COV, 0.04, 6).value(MU), 0.02)


@pytest.fixture(scope="module")
def every_risk():
    return {
        "infinite": objectives.infinite_softmax(COV, 0.25),
        "finite": objectives.finite_softmax(COV, 0.25, 5),
        "linear": objectives.linear(COV, 0.25, 5),
        "wishart": objectives.infinite_wishart(COV, 0.04, 6),
        "finite wishart": objectives.finite_wishart(COV, 0.04, 6, 5, 0.6),
    }


@pytest.mark.parametrize("name", ["infinite", "finite", "linear", "wishart", "finite wishart"])
def test_derivatives_against_autograd(every_risk, name):
    risk, mu = every_risk[name], torch.tensor(MU)
    on_tensors = replace(risk, cov=torch.tensor(COV))
    gradient = torch.autograd.functional.jacobian(on_tensors.value, mu)
    np.testing.assert_allclose(risk.gradient(MU), gradient, rtol=1e-8)
    np.testing.assert_allclose(on_tensors.gradient(mu), gradient, rtol=1e-8)
    hessian = torch.autograd.functional.hessian(on_tensors.value, mu)
    np.testing.assert_allclose(risk.hessian(MU), hessian, rtol=1e-7)


@pytest.mark.parametrize("scale", [0.1, 0.7, 1.9])
def test_the_interpolated_risk_is_the_integrated_one(every_risk, scale):
    expected = softmax_risk(scale * MU, COV, 0.25, 5)
    assert every_risk["finite"].value(scale * MU) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (([1, 2], COV, 1, 3), "mu, cov"),
        ((["a", "b", "c"], COV, 1, 3), "mu, cov"),
        (([1, 2, np.nan], COV, 1, 3), "finite"),
        ((MU, np.triu(COV), 1, 3), "symmetric"),
        ((MU, -COV, 1, 3), "negative"),
        ((MU, COV, -1, 3), "lam"),
        ((MU, COV, np.nan, 3), "lam"),
        ((MU, COV, 1, 0), "length"),
        ((MU, COV, 1, 2.5), "length"),
    ],
)
@pytest.mark.parametrize("risk", [softmax_risk, linear_risk])
def test_bad_arguments_are_named(risk, arguments, named):
    with pytest.raises(InputError, match=named):
        risk(*arguments)

import numpy as np
import pytest

from attention_spectra import InputError
from attention_spectra.pca.table_heads import softmax_components

SETTINGS = {"length": 100, "steps": 300, "batch": 16}


def planted(rows, dimension):
    """Samples that vary most along two known directions, far from the origin."""
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.standard_normal((dimension, 2)))[0].T
    scores = np.linalg.qr(rng.standard_normal((rows, 2)))[0] * np.sqrt(rows) * [6, 3]
    return 50 + scores @ axes + 0.2 * rng.standard_normal((rows, dimension)), axes


@pytest.mark.parametrize("shape", [(200, 576), (400, 8)])
def test_softmax_heads_find_planted_directions_in_order(shape):
    samples, axes = planted(*shape)
    found = softmax_components(samples, 2, SETTINGS, seed=0)
    assert np.abs((found * axes).sum(1)).min() > 0.98
    np.testing.assert_allclose(found @ found.T, np.eye(2), atol=1e-9)


def test_it_is_training_that_finds_them():
    samples = np.random.default_rng(0).standard_normal((2000, 20)) * [1.5, *[1] * 19]
    untrained, trained = (
        abs(softmax_components(samples, 1, SETTINGS | {"steps": steps}, seed=0)[0, 0])
        for steps in (1, 300)
    )
    assert untrained < 0.8
    assert trained > 0.95


def test_more_components_than_the_rank_are_refused():
    with pytest.raises(InputError, match="rank, 1, not 2"):
        softmax_components(np.outer(np.arange(5.0), [1, 2, 3]), 2, SETTINGS, seed=0)


def test_rounding_does_not_choose_the_start_on_a_wide_table_whose_rows_repeat():
    rng = np.random.default_rng(0)
    samples = rng.standard_normal((8, 120))[rng.integers(8, size=60)]
    rounded = samples * (1 + 1e-15 * rng.standard_normal(samples.shape))
    settings = SETTINGS | {"steps": 30}
    first, second = (softmax_components(table, 2, settings, seed=0) for table in (samples, rounded))
    np.testing.assert_allclose(first, second, atol=1e-4)

import numpy as np
import pytest

from attention_spectra import InputError, load_graph, spectrum
from attention_spectra.graphs.spectra import eigenpairs

GRID = load_graph("grid-4x4")


def test_the_grid_has_the_known_eigenvalues():
    upper = [1, 0.7237, 0.7237, 0.4071, 0.3333, 0.3119, 0, 0]
    expected = [*upper, *(-value for value in reversed(upper))]
    np.testing.assert_allclose(spectrum(GRID).eigenvalues, expected, atol=1e-4)


@pytest.mark.parametrize("name", ["grid-4x4", "random-12", "star-6"])
def test_the_eigenpairs_are_those_of_m(name):
    graph = load_graph(name)
    modes, pi = spectrum(graph), graph.degrees / graph.degrees.sum()
    weights = np.diag(pi) @ graph.adjacency @ np.diag(pi)
    root = np.diag(weights.sum(axis=1) ** -0.5)
    vectors = modes.eigenvectors
    np.testing.assert_allclose(
        vectors * modes.eigenvalues @ vectors.T, root @ weights @ root, atol=1e-12
    )
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(len(pi)), atol=1e-12)
    np.testing.assert_allclose(vectors[:, 0] ** 2, modes.degrees / modes.degrees.sum())


@pytest.mark.parametrize(
    ("name", "count"), [("grid-4x4", 2), ("ring-10", 2), ("torus-5x5", 4), ("complete-6", 5)]
)
def test_the_low_modes_never_cut_a_tie(name, count):
    assert spectrum(load_graph(name)).coordinates.shape[1] == count


def test_the_basis_does_not_depend_on_rounding():
    adjacency = load_graph("torus-4x4").adjacency
    noise = 1e-14 * np.random.default_rng(0).standard_normal(adjacency.shape)
    np.testing.assert_allclose(
        eigenpairs(adjacency + noise + noise.T)[1], eigenpairs(adjacency)[1], atol=1e-8
    )


def test_the_perron_vector_is_another_law_unless_the_graph_is_regular():
    perron = spectrum(GRID, "perron").pi
    np.testing.assert_allclose(GRID.adjacency @ perron, (1 + 5**0.5) * perron)
    assert not np.allclose(perron, spectrum(GRID).pi)
    np.testing.assert_allclose(spectrum(load_graph("ring-7"), "perron").pi, 1 / 7)
    with pytest.raises(InputError, match="stationary or perron"):
        spectrum(GRID, "uniform")


def test_the_theory_compresses_the_corners_less_than_the_eigenvectors_do():
    def corner_over_inner(columns):
        radii = np.linalg.norm(columns, axis=1)
        return radii[0] / radii[5]

    modes = spectrum(GRID)
    assert corner_over_inner(modes.coordinates) == pytest.approx(2.33, abs=0.01)
    assert corner_over_inner(modes.eigenvectors[:, modes.low]) == pytest.approx(1.08, abs=0.01)

"""The spectrum of a graph, with which a model's representations of its words are compared.

The *modes* are the eigenvectors of M = D^-1/2 W D^-1/2. Here W_xy = A_xy π_x π_y, A is the
adjacency matrix, π the walk's stationary distribution, and D the diagonal matrix of W's row sums.
arXiv 2507.13540 predicts that representations converge to the *low* modes, the second and third.
"""

from dataclasses import dataclass

import numpy as np

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.errors import InputError
from attention_spectra.graphs.graph import Graph

TIE_TOLERANCE = 1e-9  # eigenvalues this close, relative to the largest, count as equal


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The eigenvalues and eigenvectors of a graph's matrix M. See `spectrum`."""

    eigenvalues: Floats  # descending, signed
    eigenvectors: Floats  # (word, mode)
    pi: Floats  # the distribution over words by which edges are weighted
    degrees: Floats  # the diagonal of D

    @property
    def ties(self) -> list[Ints]:
        """Indices of the modes, grouped by equal eigenvalue."""
        return tied_groups(self.eigenvalues)

    @property
    def low(self) -> slice:
        """The second and third modes, and any that tie with the third."""
        return low_modes(self.eigenvalues)

    @property
    def high(self) -> slice:
        """All modes after the low ones."""
        return slice(self.low.stop, len(self.eigenvalues))

    @property
    def coordinates(self) -> Floats:
        """Where the theory puts each word: D^-1/2 times the low modes, as (word, mode)."""
        return self.eigenvectors[:, self.low] / np.sqrt(self.degrees)[:, None]


def tied_groups(descending: Floats) -> list[Ints]:
    """The indices of these descending eigenvalues, grouped by equal value."""
    drops = -np.diff(descending) > TIE_TOLERANCE * np.abs(descending).max()
    return np.split(np.arange(len(descending)), np.flatnonzero(drops) + 1)


def low_modes(descending: Floats) -> slice:
    """The second and third of these descending eigenvalues, and any that tie with the third."""
    third = min(2, len(descending) - 1)
    tied_with_third = next(group for group in tied_groups(descending) if third in group)
    return slice(1, int(tied_with_third[-1]) + 1)


def eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    """The eigenvalues in descending order, and the eigenvectors as columns.

    An eigenvector's sign, and the basis of a repeated eigenvalue, are the same on every platform.
    """
    values, vectors = np.linalg.eigh(symmetric)
    values, vectors = values[::-1].copy(), vectors[:, ::-1].copy()
    # Take the basis nearest to fixed random vectors, which depends only on the eigenspace.
    reference = np.random.default_rng(0).random(vectors.shape)
    for group in tied_groups(values):
        left, _, right = np.linalg.svd(vectors[:, group].T @ reference[:, : len(group)])
        vectors[:, group] = vectors[:, group] @ left @ right
    return values, vectors


def operator_spectrum(weights: Floats, pi: Floats) -> Spectrum:
    """The spectrum of D^-1/2 W D^-1/2 for any symmetric `weights` W, with row sums D."""
    degrees = weights.sum(axis=1)
    scale = 1 / np.sqrt(degrees)
    return Spectrum(*eigenpairs(weights * np.outer(scale, scale)), pi, degrees)


def spectrum(graph: Graph, weighting: str = "stationary") -> Spectrum:
    """The eigenpairs of M = D^-1/2 W D^-1/2, with W_xy = A_xy π_x π_y and D = diag(W1).

    Args:
        graph: From `load_graph`. If it is directed, A is its symmetrised stationary flow.
        weighting: π is the walk's "stationary" distribution, or the "perron" vector of A.
            arXiv 2507.13540 calls it both, and they agree only on a regular graph.

    Returns:
        For c words, `.eigenvalues` (c, descending), `.eigenvectors` (c × c, columns) and `.pi` (c).

    Example:
        >>> spectrum(load_graph("grid-4x4")).eigenvalues[:3].round(4)
        array([1.    , 0.7237, 0.7237])
    """
    if weighting == "stationary":
        mass = graph.degrees
    elif weighting == "perron":
        mass = np.abs(np.linalg.eigh(graph.flow).eigenvectors[:, -1])
        if mass.min() < 1e-12:
            raise InputError(
                "weighting: this graph's Perron vector vanishes on some nodes; use stationary"
            )
    else:
        raise InputError(f"weighting: {weighting!r} is unknown; give stationary or perron")
    pi = mass / mass.sum()
    return operator_spectrum(graph.flow * np.outer(pi, pi), pi)

"""Principal components from an infinite-prompt attention head, one after another."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from attention_spectra.core.arrays import Floats
from attention_spectra.core.errors import InputError, notice
from attention_spectra.pca.covariances import unit

WIDEST = 10_000  # the smaller side of a table: its covariance then takes 800 MB
START_KAPPA = 0.1
STEP = 0.1  # the largest curvature is 8 once σ_1 = λ = 1
TOLERANCE = 1e-9  # on ‖Σu − σu‖ / σ
MOST_STEPS = 20_000
NOTHING_LEFT = 1e-26  # of the total variance: the size of rounding errors


@dataclass(frozen=True, eq=False)
class PrincipalComponents:
    components: Floats  # (component, d): unit rows, each with its largest entry positive
    variances: Floats  # (component,), with divisor n − 1
    mean: Floats  # (d,)
    explained: Floats  # (component,): shares of the table's total variance

    def transform(self, samples: ArrayLike) -> Floats:
        """The coordinates (n, component) of n × d samples, or those of one, about `mean`."""
        table = _real_numbers(samples)
        if table.shape[-1:] != self.mean.shape:
            raise InputError(f"samples: give rows of {len(self.mean)} numbers, not {table.shape}")
        return (table - self.mean) @ self.components.T


def _real_numbers(samples: ArrayLike) -> Floats:
    try:
        table = np.asarray(samples)
        table = table if np.iscomplexobj(table) else np.asarray(table, dtype=float)
    except (TypeError, ValueError):
        raise InputError("samples: give a table of numbers, with rows of one length") from None
    if np.iscomplexobj(table):
        raise InputError("samples: give real numbers, not complex ones")
    return table


def centred_rows(samples: ArrayLike) -> tuple[Floats, float]:
    """The centred table divided by its largest entry, and that entry."""
    table = _real_numbers(samples)
    if table.ndim != 2 or len(table) < 2 or not table.size:
        raise InputError(f"samples: give an n × d table with n ≥ 2, not shape {table.shape}")
    if min(table.shape) > WIDEST:
        raise InputError(f"samples: keep the rows or the columns to {WIDEST:,}, not {table.shape}")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"samples[{row}, {column}] is {table[row, column]}: give a finite number")
    rows = table - table[0]  # so that a constant column becomes exactly 0
    size = float(max(rows.max(), -rows.min()))
    if size == 0:
        raise InputError("samples: all rows are equal, so there is no principal component")
    rows /= size
    rows -= rows.mean(0)
    return rows, size


def row_span(rows: Floats) -> tuple[Floats, Floats | None]:
    """A wide table in an orthonormal basis (n, d) of its rows. Any other stays as it is."""
    if rows.shape[1] <= len(rows):
        return rows, None
    basis, triangle = np.linalg.qr(rows.T)
    return triangle.T.copy(), basis.T


def step_scale(cov: Floats, rng: np.random.Generator) -> float:
    """A rough σ_1. It sets λ and the step, and the head never sees the direction."""
    probe: Floats = rng.standard_normal(len(cov))
    for _ in range(30):
        probe = unit(cov @ probe)
    return float(probe @ cov @ probe)


def random_starts(cov: Floats, runs: int, rng: np.random.Generator) -> Floats:
    """Starts at a small κ in the span of the data: descent cannot change μ outside it."""
    mu = rng.standard_normal((runs, len(cov))) @ cov
    return mu * np.sqrt(START_KAPPA / (mu @ cov * mu).sum(1, keepdims=True))


def train_infinite_head(cov: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """The direction of the head's output, Σμ, at each step until it is an eigenvector.

    This is descent on the infinite-prompt risk. Nesterov's momentum, restarted whenever it points
    uphill, takes the square root of the steps that close eigenvalues would cost.
    """
    cov = cov / step_scale(cov, rng)
    mu = ahead = random_starts(cov, 1, rng)[0]
    coasted = 0
    for _ in range(MOST_STEPS):
        pushed = cov @ ahead
        twice = cov @ pushed
        a, b = ahead @ pushed, pushed @ pushed
        yield pushed / np.sqrt(b)
        variance = pushed @ twice / b
        residual = np.linalg.norm(twice - variance * pushed) / (variance * np.sqrt(b))
        if residual < TOLERANCE:
            return
        gradient = 2 * (b * pushed + (a - 2) * twice)
        moved = ahead - STEP * gradient
        coasted = 0 if gradient @ (moved - mu) > 0 else coasted + 1
        mu, ahead = moved, moved + coasted / (coasted + 3) * (moved - mu)
    notice(
        f"a component is one of several with nearly equal variance, and is settled only to a "
        f"relative residual of {residual:.0e}"
    )


def _orthogonal_part(vector: Floats, found: Floats) -> Floats:
    for _ in range(2):  # once is not enough in floating point
        vector = vector - found.T @ (found @ vector)
    return unit(vector)


def infinite_head_paths(rows: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """For each component in turn, the directions (step, d) that its head passes through.

    It ends when no variance is left.
    """
    found = np.empty((0, rows.shape[1]))
    scatter = rows.T @ rows
    total = formed = np.trace(scatter)
    while len(found) < rows.shape[1] and np.trace(scatter) > NOTHING_LEFT * total:
        path = np.array(list(train_infinite_head(scatter, rng)))
        path[-1] = direction = _orthogonal_part(path[-1], found)
        yield path
        found = np.vstack([found, direction])
        scatter -= np.outer(direction, direction @ scatter)
        scatter -= np.outer(scatter @ direction, direction)
        if np.trace(scatter) < 1e-4 * formed:  # cancellation has cost digits: go back to the data
            rest = rows - rows @ found.T @ found
            scatter = rest.T @ rest
            formed = np.trace(scatter)


def attention_pca(samples: ArrayLike, components: int = 1) -> PrincipalComponents:
    """Principal components, each learnt by one attention head (arXiv 2605.18315).

    A head is trained on the infinite-prompt risk of the sample covariance. The direction of its
    output, Σμ, is taken as a component and removed, and the next head sees the rest. λ and the
    step come from the data, so their units do not matter. The result is the same on every call.

    Args:
        samples: an n × d table, one sample a row. It is centred, and columns are not rescaled.
        components: how many to find, at most min(n, d). Any beyond the table's rank have
            variance 0 and an arbitrary direction.

    Returns:
        `.components`, unit rows; `.variances`, with divisor n − 1; `.explained`, their shares of
        the total; the columns' `.mean`; and `.transform(samples)`, which projects rows on them.

    Example:
        >>> found = attention_pca([[3, 4], [0, 0], [-3, -4]])
        >>> found.components.round(3).tolist(), found.variances.round(3).tolist()
        ([[0.6, 0.8]], [25.0])
        >>> found.transform([[6, 8]]).round(3).tolist()
        [[10.0]]
    """
    given = _real_numbers(samples)
    table, size = centred_rows(given)
    if not isinstance(components, Integral) or not 1 <= components <= min(table.shape):
        raise InputError(
            f"components: give a whole number from 1 to {min(table.shape)}, not {components!r}"
        )
    rows, basis = row_span(table)
    rng = np.random.default_rng(0)
    found = np.array([path[-1] for path in islice(infinite_head_paths(rows, rng), components)])
    squares = np.zeros(components)
    squares[: len(found)] = np.square(rows @ found.T).sum(0)
    if len(found) < components:
        notice(f"the samples have rank {len(found)}, so later components have no variance")
    while len(found) < components:
        found = np.vstack([found, _orthogonal_part(rng.standard_normal(rows.shape[1]), found)])
    found = found if basis is None else found @ basis
    largest = np.take_along_axis(found, np.abs(found).argmax(1)[:, None], axis=1)
    order = np.argsort(-squares, kind="stable")  # rounding can swap tied components
    return PrincipalComponents(
        (found * np.sign(largest))[order],
        squares[order] / (len(rows) - 1) * size * size,
        given.mean(0),
        squares[order] / np.vdot(rows, rows),
    )

"""Whether accuracy rises in two phases: a fit of two straight pieces in log context, and its test.

Two pieces always find a break, so they are scored on a replicate that the fit has not seen.
"""

import numpy as np
import pandas as pd

from attention_spectra.core.arrays import Floats
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.verdicts import Claim

BINS = 18  # of context length
CANDIDATE_BREAKS = 60
SATURATED = 0.9  # the share of its whole rise at which accuracy counts as having levelled off
FEWEST_BINS = 6
GAIN_MARGIN = 0.25  # a smaller gain counts as none


def binned(accuracy: Floats) -> tuple[Floats, Floats]:
    """Log-spaced bins' context lengths, and the means of (replicate, position) `accuracy` there."""
    edges = np.unique(np.geomspace(2, accuracy.shape[1], BINS + 1).round().astype(int))
    means = np.add.reduceat(accuracy, edges[:-1], axis=1) / np.diff(edges)
    return np.sqrt((edges[:-1] + 1) * edges[1:]), means


def bins_until_saturation(accuracy: Floats) -> int:
    """The number of bins up to the first in which the mean (placement, bin) accuracy saturates."""
    mean = accuracy.mean(axis=0)
    is_saturated = mean >= mean.min() + SATURATED * np.ptp(mean)
    return max(int(is_saturated.argmax()) + 1, FEWEST_BINS)


def _least_squares(columns: list[Floats], y: Floats) -> tuple[Floats, Floats]:
    """Regress y on a constant and these columns, and return the fitted values and coefficients."""
    design = np.column_stack([np.ones_like(y), *columns])
    coefficients = np.linalg.lstsq(design, y)[0]
    return design @ coefficients, coefficients


def two_pieces(x: Floats, y: Floats) -> tuple[Floats, float, float]:
    """Fit two straight pieces that meet, by least squares.

    Returns the fitted values, the x of the break, and the change of slope there.
    """
    # The break keeps away from both ends, so that each piece rests on some points.
    first, last = x[min(2, len(x) // 2)], x[-min(3, len(x) // 2)]
    knots = np.linspace(first, last, CANDIDATE_BREAKS)
    fits = [_least_squares([x, np.maximum(x - knot, 0)], y) for knot in knots]
    best = int(np.argmin([((fitted - y) ** 2).sum() for fitted, _ in fits]))
    fitted, coefficients = fits[best]
    return fitted, float(knots[best]), float(coefficients[-1])


def held_out_gain(x: Floats, held_out: Floats, training: Floats) -> float:
    """Return how much less squared error two pieces make on `held_out` than a straight line.

    Both are fitted to `training`, a mean over replicates, and the unit is the line's misfit to that
    mean. The gain is then about 1 if the curve has two pieces, however noisy one replicate is.
    """
    line, _ = _least_squares([x], training)
    pieces, _, _ = two_pieces(x, training)
    saved = ((line - held_out) ** 2).sum() - ((pieces - held_out) ** 2).sum()
    return float(saved / ((line - training) ** 2).sum())


def _leave_one_out_gain(x: Floats, accuracy: Floats, placement: int) -> float:
    """Return `held_out_gain` on one placement, with the fits made to the mean of the others."""
    others = np.delete(accuracy, placement, axis=0)
    if not len(others):
        return np.nan
    end = bins_until_saturation(others)
    return held_out_gain(x[:end], accuracy[placement, :end], others.mean(axis=0)[:end])


def fit_to_mean(contexts: Floats, accuracy: Floats) -> tuple[Floats, Floats]:
    """The contexts up to saturation, and there the two pieces that fit the mean accuracy."""
    end = bins_until_saturation(accuracy)
    fitted, _, _ = two_pieces(np.log(contexts[:end]), accuracy.mean(axis=0)[:end])
    return contexts[:end], fitted


def replicate_fits(contexts: Floats, accuracy: Floats) -> pd.DataFrame:
    """Each replicate's held-out `gain`, and the `bend` and `break` of its own fit."""
    x, end, fits = np.log(contexts), bins_until_saturation(accuracy), []
    for placement in range(len(accuracy)):
        _, knot, bend = two_pieces(x[:end], accuracy[placement, :end])
        gain = _leave_one_out_gain(x, accuracy, placement)
        fits.append({"placement": placement, "gain": gain, "bend": bend, "break": np.exp(knot)})
    return pd.DataFrame(fits)


def has_transition(rows: pd.DataFrame) -> Claim:
    """Judge the rows of `replicate_fits`, with the bigram counter's gain as `control`."""
    return judged(
        "Accuracy has a slow phase, then a fast one",
        mean_interval(rows["gain"]),
        over(
            "two pieces remove some of one piece's misfit on a held-out replicate (share shown)",
            rows["gain"],
            margin=GAIN_MARGIN,
            name="the share of one piece's misfit that two remove",
        ),
        over(
            "the second piece is the steeper", rows["bend"], name="the rise in slope at the break"
        ),
        null=0,
        control=compared("bigram counter", rows["control"], rows["gain"]),
    )

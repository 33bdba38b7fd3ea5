"""Lays out the small plot beside each verdict in the report.

That strip plot shows the replicates, the interval, the estimate, the null and the control on one
horizontal axis. `templates/parts.html` draws it as SVG.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from attention_spectra.report.rows import Row

WIDTH = 200  # of the SVG's view box
MARGIN = 8  # between each end of the axis and the edge


@dataclass(frozen=True)
class Marks:
    """The x coordinate of each mark, or None where the number is missing."""

    measured: float | None = None
    low: float | None = None
    high: float | None = None
    null: float | None = None
    control: float | None = None
    replicates: Sequence[float | None] = ()


@dataclass(frozen=True)
class StripPlot:
    """The marks of one verdict, and the values at the two ends of their axis."""

    marks: Marks
    minimum: float
    maximum: float


def strip_plot(row: Row) -> StripPlot | None:
    """Lay out a verdict's numbers, or return None if fewer than two finite ones differ.

    An infinite number is placed at the edge of the plot.
    """
    replicates = [float(point) for point in row.points.split()]
    values = [*replicates, row.measured, row.low, row.high, row.null, row.control]
    finite = [value for value in values if math.isfinite(value)]
    if len(set(finite)) < 2:
        return None
    minimum, maximum = min(finite), max(finite)

    def x_of(value: float) -> float | None:
        if math.isnan(value):
            return None
        fraction = (value - minimum) / (maximum - minimum)
        x = MARGIN + fraction * (WIDTH - 2 * MARGIN)
        return round(min(max(x, 0), WIDTH), 1)

    marks = Marks(
        measured=x_of(row.measured),
        low=x_of(row.low),
        high=x_of(row.high),
        null=x_of(row.null),
        control=x_of(row.control),
        replicates=[x_of(value) for value in replicates if not math.isnan(value)],
    )
    return StripPlot(marks, minimum, maximum)

"""The risk has one valley, along the first principal axis

One attention head, with a single parameter vector μ, is asked to reconstruct tokens drawn from a
Gaussian with covariance Σ. The paper says that for an infinitely long prompt the only flat points
of its error, the risk, are a maximum at the origin, two minima on the first principal axis u₁, and
saddles on the other axes. A long finite prompt is said to look the same near the origin.

Left and middle: the risk for one draw of Σ, on the plane of its first two axes, scaled so that the
predicted points lie at ±1. The finite prompt's risk is integrated by quadrature, without sampling.
Marked points were found by Newton's method from random starts in the whole space, and classified by
their Hessian. Lines follow the gradient flow from the dots. Right: how far the minimum for L tokens
is from the infinite prompt's, as the median and the middle half of the runs.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.criteria import judged, under
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.landscapes import approach_rows, error_rows, exactly, on_every_axis
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.landscapes import (
    draw_approach,
    draw_plane,
    landscape_legend,
)
from attention_spectra.plots.theme import panels


def _minima(points: pd.DataFrame) -> pd.DataFrame:
    """Return those critical points that are minima on the first principal axis."""
    return points[(points["kind"] == "minimum") & (points["axis"] == 1)]


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the risk's planes and errors. The evidence is the critical points found."""
    (results,) = sources
    infinite, finite = results.table("infinite_points"), results.table("finite_points")
    errors, approach = error_rows(infinite, "distance"), approach_rows(_minima(finite))
    table = pd.concat([results.table("planes"), errors, approach])
    return table, {"infinite-landscape": infinite, "finite-landscape": finite}


def draw(table: pd.DataFrame) -> Figure:
    figure, (*planes, approach) = panels(1, 3, height=2.9, width_ratios=[1, 1, 0.85])
    for axes, (case, rows) in zip(planes, table.groupby("case", sort=False), strict=True):
        contours = draw_plane(axes, rows, table["risk"].min())
        axes.set(title=str(case), xlabel=r"$\sqrt{\lambda\sigma_1}\ \mu^\top u_1$")
        axes.set_ylabel(r"$\sqrt{\lambda\sigma_2}\ \mu^\top u_2$")
    figure.colorbar(contours, ax=planes, label=r"Risk / tr $\Sigma$")
    draw_approach(approach, table)
    landscape_legend(figure)
    return figure


def infinite_landscape(points: pd.DataFrame) -> Claim:
    """Judge whether an infinite prompt's critical points are exactly the paper's."""
    return on_every_axis("On an infinitely long prompt, a softmax head's error", points)


def finite_landscape(points: pd.DataFrame) -> Claim:
    """Judge whether a finite prompt's critical points are like an infinite prompt's.

    The column `role` tells three prompt lengths apart. The kinds of the points are judged at the
    `main` length, and the minimum's approach by comparing the `long` length with the `short`.
    """
    minima = _minima(points)
    short_distance = minima[minima["role"] == "short"].groupby("run")["distance"].max()
    long_distance = minima[minima["role"] == "long"].groupby("run")["distance"].max()
    ratio = median_interval((long_distance / short_distance).to_numpy())
    main = points[points["role"] == "main"]
    return judged(
        f"On a prompt of {main['length'].iloc[0]} tokens, the error near the origin has the "
        "infinite prompt's kinds of flat points, and its minimum nears that prompt's with length",
        ratio,
        under(
            "the minimum's distance from the infinite prompt's at 1000 tokens, over that at 10, is "
            "below 1",
            ratio,
            1,
            name="the distance at 1000 tokens, over that at 10,",
        ),
        exactly(
            "for every covariance, each point found with sharpness κ < 2 is on a principal axis "
            "and of the stated kind",
            main,
            "off_axis",
        ),
        null=1,
    )


CLAIMS = {"infinite-landscape": infinite_landscape, "finite-landscape": finite_landscape}

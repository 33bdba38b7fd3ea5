"""Across many covariances, the valley lies along what they share

Every prompt has its own covariance, drawn from a Wishart law that favours one direction v, the
spike. The paper says that for an infinitely long prompt the head's mean error, the risk, has minima
only at ±αv, that its other flat points away from the origin are saddles at right angles to v, and
that a finite prompt's minimum tends to the same place as the prompt grows.

Left: the risk by the parameter μ's part along v and its part across v, each over its predicted
length. Every direction across v is alike, so the two saddles drawn stand for a whole sphere. Marked
points were found by Newton's method from random starts, and lines follow the gradient flow from the
dots. Right: the minimum of the exact risk for L tokens. Runs differ only by a rotation and in their
starts, so they agree.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.criteria import judged, shown, under
from attention_spectra.metrics.intervals import Interval, every_run, log_log_slope
from attention_spectra.metrics.landscapes import approach_rows, error_rows, exactly
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.landscapes import (
    draw_approach,
    draw_plane,
    landscape_legend,
)
from attention_spectra.plots.theme import panels

LEVEL_SLOPE = -0.05  # a log–log slope above this has levelled off


def _with_errors(points: pd.DataFrame) -> pd.DataFrame:
    """Add a column `error`: a saddle's cosine with v, or else the distance from the formula."""
    return points.assign(error=points["distance"].where(points["axis"] <= 1, points["on_leading"]))


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate the plane, the errors and the approach. The evidence is the points found."""
    (results,) = sources
    points, minima = results.table("wishart_points"), results.table("wishart_minima")
    errors = error_rows(_with_errors(points), "error")
    table = pd.concat([results.table("wishart_plane"), errors, approach_rows(minima)])
    return table, {"wishart-landscape": points, "wishart-limit": minima}


def draw(table: pd.DataFrame) -> Figure:
    figure, (plane, approach) = panels(1, 2, height=3.1)
    contours = draw_plane(plane, table, table["risk"].min())
    figure.colorbar(contours, label="Risk / risk at the origin")
    plane.set(title=table["case"].iloc[0], xlabel="$\\mu$ along $v$", ylabel="$\\mu$ across $v$")
    draw_approach(approach, table)
    landscape_legend(figure)
    return figure


def wishart_landscape(points: pd.DataFrame) -> Claim:
    """Judge whether the minima lie along the spike v, and the saddles at right angles to it."""
    as_stated = exactly(
        "in every run, the points found are of these kinds, and the minima's relative distance "
        "from their formula and the saddles' cosine with that direction are below 10⁻⁶",
        _with_errors(points),
        "error",
    )
    statement = (
        "When each infinitely long prompt has its own random covariance, the head's error has "
        "minima only along the direction that they favour, and saddles at right angles to it"
    )
    return judged(statement, as_stated.interval, as_stated)


def wishart_limit(minima: pd.DataFrame) -> Claim:
    """Judge whether a finite prompt's minimum tends to the infinite prompt's."""
    distances = minima.pivot(index="run", columns="length", values="distance")
    shortest, longest = distances.columns[[0, -1]]

    def slopes(part: pd.DataFrame) -> Interval:
        return every_run([log_log_slope(part.columns, run) for run in part.to_numpy()])

    overall, at_the_end = slopes(distances), slopes(distances.iloc[:, -2:])
    falls = "the log–log slope of their distance in the prompt's length"
    still_falls = under(
        f"it is below {shown(LEVEL_SLOPE)} between the two longest prompts",
        at_the_end,
        LEVEL_SLOPE,
        name="the slope between the two longest prompts",
    )
    return judged(
        "When each prompt has its own random covariance, the best parameter for a finite prompt "
        "tends to that for an infinite one",
        overall,
        under(f"{falls} is below 0", overall, name=falls),
        still_falls.unless_met("The statement is a limit, which longer prompts may still reach."),
        null=0,
        note=f"The distance goes from {distances[shortest].median():.1%} at {shortest} tokens to "
        f"{distances[longest].median():.2%} at {longest:,}.",
    )


CLAIMS = {"wishart-landscape": wishart_landscape, "wishart-limit": wishart_limit}

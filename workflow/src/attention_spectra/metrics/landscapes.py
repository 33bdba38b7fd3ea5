"""Compares the critical points that a numerical search found with those that the PCA paper states.

Each function takes a table with a row for each `run` and point. A point's `axis` is 0 for the
origin and k for the k-th principal axis, `sign` is its side, and `kind` is maximum, minimum or
saddle.
"""

from itertools import product

import pandas as pd

from attention_spectra.metrics.cosine import quartiles
from attention_spectra.metrics.criteria import Condition, judged, under
from attention_spectra.metrics.intervals import every_run
from attention_spectra.metrics.verdicts import EXACT, Claim


def kinds_as_stated(points: pd.DataFrame) -> bool:
    """Whether one run's origin is a maximum, ±u_1 are its minima, and all other points saddles."""
    stated = points["axis"].map({0: "maximum", 1: "minimum"}).fillna("saddle")
    signs = sorted(points.loc[points["axis"] <= 1, "sign"])
    return bool((points["kind"] == stated).all()) and signs == [-1, 0, 1]


def exactly(text: str, points: pd.DataFrame, column: str) -> Condition:
    """The condition that every run's largest error in `column` is below `EXACT`.

    A run with a point of the wrong kind counts as an error of 1.
    """
    runs = points.groupby("run")
    errors = [run[column].max() if kinds_as_stated(run) else 1.0 for _, run in runs]
    return under(text, every_run(errors), EXACT, name="a run's largest error")


def on_every_axis(risk: str, points: pd.DataFrame) -> Claim:
    """The claim that `risk` has just the stated critical points: the origin and two on each axis.

    A run with a point missing, or one too many, counts as an error of 1.
    """
    dimension = points["dimension"].iloc[0]
    expected = [(0, 0), *product(range(1, dimension + 1), (-1, 1))]
    complete = {
        number: sorted(zip(run["axis"], run["sign"], strict=True)) == expected
        for number, run in points.groupby("run")
    }
    condition = exactly(
        f"for every covariance, a search finds just these {len(expected)} points, of these kinds, "
        "each within a relative distance of 10⁻⁶ of its formula",
        points.assign(error=points["distance"].where(points["run"].map(complete), 1.0)),
        "error",
    )
    statement = (
        f"{risk} is flat only at a maximum at the origin, two minima on the first principal axis "
        "and two saddles on each other axis"
    )
    return judged(statement, condition.interval, condition)


def error_rows(points: pd.DataFrame, column: str) -> pd.DataFrame:
    """A figure's rows, whose `y` is the largest error in `column` for each run and kind."""
    worst = points.groupby(["kind", "run"])[column].max().reset_index()
    return pd.DataFrame(
        {"part": "error", "kind": worst["kind"], "x": worst["run"] + 1, "y": worst[column]}
    )


def approach_rows(minima: pd.DataFrame) -> pd.DataFrame:
    """A figure's rows with the minima's median `distance` and its quartiles, by prompt `length`."""
    return pd.DataFrame(
        {"part": "approach", "x": length, **quartiles(runs.to_numpy(), "y")}
        for length, runs in minima.groupby("length")["distance"]
    )

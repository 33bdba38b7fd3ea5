"""The claims of arXiv 2605.18315. Each is judged over independent draws of Σ, one for each run."""

import math
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from attention_spectra.claims.verdicts import Claim, above, all_of, below
from attention_spectra.metrics.intervals import (
    FEWEST_REPLICATES,
    Interval,
    mean_interval,
    median_interval,
)
from attention_spectra.metrics.wasserstein import BOUND_SLOPE, distance_slopes

EXACT = 1e-6
RECOVERED = 0.99
COVARIANCE_ERROR = 0.02
FORMULA_ERROR = 0.01


def _every_run(errors: ArrayLike) -> Interval:
    """The median and the whole range, for what is claimed of every Σ."""
    values = np.asarray(errors, dtype=float)
    if len(values) < FEWEST_REPLICATES:
        return Interval(float(np.median(values)) if len(values) else math.nan)
    return Interval(float(np.median(values)), float(values.min()), float(values.max()))


def _as_stated(points: pd.DataFrame) -> bool:
    """The origin is a maximum, ±u_1 are the minima, and all else that was found is a saddle."""
    stated = points["axis"].map({0: "maximum", 1: "minimum"}).fillna("saddle")
    signs = sorted(points.loc[points["axis"] <= 1, "sign"])
    return bool((points["kind"] == stated).all()) and signs == [-1, 0, 1]


def infinite_landscape(points: pd.DataFrame) -> Claim:
    """A point that is missing, extra or of the wrong kind counts as an error of 1."""

    def error(run: pd.DataFrame) -> float:
        expected = [(0, 0), *product(range(1, run["dimension"].iloc[0] + 1), (-1, 1))]
        complete = sorted(zip(run["axis"], run["sign"], strict=True)) == expected
        return run["distance"].max() if complete and _as_stated(run) else 1.0

    errors = _every_run([error(run) for _, run in points.groupby("run")])
    return Claim(
        "The infinite prompt's critical points are a maximum at 0, minima at ±α₁u₁ and strict "
        "saddles at the other ±αᵢuᵢ",
        errors,
        math.nan,
        "all are found, of the stated kinds and within a relative distance of 1e-6, for every Σ",
        below(errors, EXACT),
    )


def finite_landscape(points: pd.DataFrame) -> Claim:
    main = points[points["role"] == "main"].groupby("run")
    errors = _every_run([run["off_axis"].max() if _as_stated(run) else 1.0 for _, run in main])
    minima = points[(points["kind"] == "minimum") & (points["axis"] == 1)]
    short, long = (
        minima[minima["role"] == role].groupby("run")["distance"].max()
        for role in ("short", "long")
    )
    ratio = median_interval((long / short).to_numpy())
    return Claim(
        "A long finite prompt has critical points of the same kinds, and its minimum approaches "
        "the infinite prompt's",
        ratio,
        1.0,
        "the minimum's distance at L = 1000 over that at L = 10 is below 1, and for every Σ each "
        "point with κ < 2 is on an eigenvector and of the stated kind",
        all_of(below(ratio, 1), below(errors, EXACT)),
    )


def wishart_landscape(points: pd.DataFrame) -> Claim:
    def error(run: pd.DataFrame) -> float:
        misses = run["distance"].where(run["axis"] <= 1, run["on_leading"])
        return misses.max() if _as_stated(run) else 1.0

    errors = _every_run([error(run) for _, run in points.groupby("run")])
    return Claim(
        "The in-context risk has minima only at ±αv, and its other non-zero critical points are "
        "strict saddles orthogonal to v",
        errors,
        math.nan,
        "the kinds are as stated, and the minima's relative distance and the saddles' cosine with "
        "v are below 1e-6, for every v",
        below(errors, EXACT),
    )


def _recovery(statement: str, ends: pd.DataFrame) -> Claim:
    sampled, exact = median_interval(ends["sampled"]), median_interval(ends["exact"])
    return Claim(
        statement,
        sampled,
        float(ends["null"].median()),
        "median final absolute cosine above 0.99, by SGD (measured) and on the closed form",
        all_of(above(sampled, RECOVERED), above(exact, RECOVERED)),
    )


def softmax_recovers_pc(ends: pd.DataFrame) -> Claim:
    return _recovery("A trained softmax head finds the first principal component", ends)


def linear_recovers_pc(ends: pd.DataFrame) -> Claim:
    return _recovery("A trained linear head finds the first principal component", ends)


def wishart_recovers_spike(ends: pd.DataFrame) -> Claim:
    return _recovery("Trained across random covariances, a head finds their shared spike", ends)


def oja_equivalence(runs: pd.DataFrame) -> Claim:
    gap = median_interval(runs["gap"])
    return Claim(
        "In w = Σ^½μ, gradient flow is a relative of Oja's flow, and ends where it does",
        gap,
        math.nan,
        "the largest relative gap between Σ^½μ and the w-flow is below 1e-6, and the final "
        "absolute cosine with Oja's flow is above 0.99",
        all_of(below(gap, EXACT), above(median_interval(runs["cosine"]), RECOVERED)),
    )


def concentration(slopes: pd.DataFrame) -> Claim:
    orders = [mean_interval(runs) for _, runs in slopes.groupby("order")["slope"]]
    return Claim(
        "The finite prompt's output, gradient and Hessian approach the infinite prompt's",
        max(orders, key=lambda order: order.estimate),
        0.0,
        "all three log–log slopes in L are below 0 at the optimum (measured: the slowest)",
        all_of(*(below(order, 0) for order in orders)),
    )


def encoding_law(runs: pd.DataFrame) -> Claim:
    error = median_interval(runs["error"])
    return Claim(
        "The trained infinite head's output has covariance σ₁u₁u₁ᵀ",
        error,
        float(runs["null"].median()),
        "median relative distance below 0.02",
        below(error, COVARIANCE_ERROR),
    )


def wasserstein_rate(distances: pd.DataFrame) -> Claim:
    slope = mean_interval(distance_slopes(distances))
    return Claim(
        "The law of a finite prompt's output approaches the rank-one Gaussian, in W₂², at least "
        "as fast as L^(−1/145)",
        slope,
        0.0,
        "log–log slope below −1/145, where W₂² is over three times its sampling floor",
        below(slope, BOUND_SLOPE),
    )


def _formula(statement: str, formula: pd.Series, sampled: pd.Series) -> Claim:
    error = mean_interval(formula / sampled - 1)
    verdict = all_of(above(error, -FORMULA_ERROR), below(error, FORMULA_ERROR))
    return Claim(statement, error, math.nan, "within 1% of Monte Carlo at the optimum", verdict)


def linear_risk_formula(risks: pd.DataFrame) -> Claim:
    statement = "The linear risk is as printed in the authors' talk"
    return _formula(statement, risks["printed"], risks["sampled"])


def linear_risk_formula_corrected(risks: pd.DataFrame) -> Claim:
    statement = "The linear risk is the printed one plus λ²(L+2)/L² · ta²"
    return _formula(statement, risks["corrected"], risks["sampled"])

"""Recovery across prompt lengths and dimensions

The authors report that training ends near the first principal component u₁ for short and long
prompts, and in dimensions up to about 100.

The absolute cosine between the parameter μ and u₁ after a fixed number of steps. Left: stochastic
descent (SGD) on prompts of each length. Right: gradient descent (GD) on the infinite softmax risk
and on the linear risk with L = d, with the authors' scaling of λ and the step, which is capped
where it would be unstable. Top: on a linear axis. Bottom: the same, with 0.9, 0.99 and 0.999 evenly
spaced. Points are medians and bands the middle half of the runs, each with its own covariance.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import Trajectory, cosine_curves, end_cosines, random_cosine
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.recovery import RECOVERED
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.pca.results import Results
from attention_spectra.plots.cosines import cosine_panels, magnify
from attention_spectra.plots.theme import BLUE, NULL, ORANGE

TITLES = {"length": "SGD on sampled prompts", "dimension": "GD on the closed forms"}
X_LABELS = {"length": "Prompt length $L$", "dimension": "Dimension $d$"}
HEAD_STYLES = {
    "softmax": {"color": BLUE, "marker": "o"},
    "linear": {"color": ORANGE, "marker": "s"},
}


def sweep_table(
    lengths: Mapping[Any, Trajectory], dimensions: Mapping[Any, Trajectory]
) -> pd.DataFrame:
    """Return the final cosine of each training path, with a random direction's as `null`.

    Both sweeps are keyed by the head, and by the prompt length or the dimension.
    """
    last_steps, nulls = {}, []
    for swept, sweep in (("length", lengths), ("dimension", dimensions)):
        for (head, size), (steps, states, target) in sweep.items():
            last_steps[swept, head, size] = steps[-1:], states[-1:], target
            nulls.append(random_cosine(states.shape[-1]))
    return cosine_curves(last_steps, ["swept", "head", "size"]).assign(null=nulls)


def sweep_ends(sweep: Mapping[Any, Trajectory]) -> pd.DataFrame:
    """Return each run's cosine before and after training, by head and dimension."""
    parts = []
    for (head, dimension), path in sweep.items():
        untrained, cosine = end_cosines(path)
        steps, _states, _target = path
        labels = {"head": head, "dimension": dimension, "steps": steps[-1]}
        parts.append(pd.DataFrame({**labels, "untrained": untrained, "cosine": cosine}))
    return pd.concat(parts)


def measure(sources: list[Results], _settings: Settings) -> Findings:
    """Tabulate both sweeps. The evidence comes from the sweep over dimensions."""
    (results,) = sources
    lengths, dimensions = results.arrays("lengths"), results.arrays("dimensions")
    return sweep_table(lengths, dimensions), sweep_ends(dimensions)


def draw(table: pd.DataFrame) -> Figure:
    figure, columns = cosine_panels(2)
    for axes, swept in zip(columns, TITLES, strict=True):
        for head, style in HEAD_STYLES.items():
            rows = table[(table["swept"] == swept) & (table["head"] == head)]
            axes.draw_band(rows, "size", head, **style)
        # The null depends on the dimension alone, so either head's rows give it.
        axes.linear.plot(rows["size"], rows["null"], label="random direction", **NULL)
        axes.magnified.plot(rows["size"], magnify(rows["null"]), **NULL)
        if swept == "dimension":
            axes.draw_criterion()
        ylabel = "Final absolute cosine of $\\mu$ with $u_1$" if swept == "length" else ""
        axes.set_labels(TITLES[swept], X_LABELS[swept], ylabel, table["high"].max())
        axes.linear.legend(loc="center right")
        axes.magnified.xaxis.set(
            major_locator=LogLocator(subs=(1, 2, 3, 5)),
            major_formatter=ScalarFormatter(),
            minor_formatter=NullFormatter(),
        )
    return figure


def recovery_across_dimensions(ends: pd.DataFrame) -> Claim:
    """Judge whether both heads find u_1 in every dimension tried.

    The measured value, the null and the control are those of the case with the lowest median.
    """
    cases = ends.groupby(["head", "dimension"], sort=False)
    conditions = [
        over(
            f"the {head} head's median is above {RECOVERED} in {dimension} dimensions",
            median_interval(runs["cosine"]),
            RECOVERED,
        )
        for (head, dimension), runs in cases
    ]
    lowest = min((runs for _, runs in cases), key=lambda runs: runs["cosine"].median())
    failed = any(condition.verdict == Verdict.FAILS for condition in conditions)
    claim = judged(
        f"In {ends['steps'].iloc[0]} steps of the authors' size, softmax and linear heads find the "
        f"first principal component in {ends['dimension'].min()} to {ends['dimension'].max()} "
        "dimensions",
        median_interval(lowest["cosine"]),
        *conditions,
        null=random_cosine(lowest["dimension"].iloc[0]),
        control=compared("untrained head", lowest["untrained"], lowest["cosine"]),
        note="This judges the speed of training, not where it would end." if failed else "",
    )
    criterion = (
        f"The median final absolute cosine with that component is above {RECOVERED}, for both "
        "heads in every dimension tried (measured: the lowest)"
    )
    return replace(claim, criterion=criterion)


CLAIMS = {"recovery-across-dimensions": recovery_across_dimensions}

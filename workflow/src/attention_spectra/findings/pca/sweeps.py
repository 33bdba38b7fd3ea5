"""Recovery across prompt lengths and dimensions

The authors' scripts plot where training ends, for short and long prompts, and in dimensions up to
about 100. Their talk makes no claim about these.

The absolute cosine between the parameter μ and its target after a fixed number of steps, on the
authors' axes. Top: one covariance, whose first principal component u₁ is the target. Bottom: each
prompt has its own covariance, and the target is the spike v that they share. Left: stochastic
descent (SGD) on prompts of each length. Right: gradient descent (GD) on the closed forms, with the
authors' scaling of λ and the step. A step that would be unstable is cut. Points are medians and
bands the middle half of the runs.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings
from attention_spectra.metrics.cosine import Trajectory, cosine_curves, end_cosines, random_cosine
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.intervals import median_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.pca.results import Results
from attention_spectra.plots.lines import shared_legend
from attention_spectra.plots.theme import BLUE, NULL, WINE, band, panels

LOWEST_SHOWN = 0.94  # where the authors' axis for the sweep over dimensions starts
# For each sweep: its stored results, its title, the label of x, and the foot of the y axis.
SWEEPS = {
    "length": ("lengths", "One covariance, SGD", "Prompt length $L$", 0.5),
    "dimension": ("dimensions", "One covariance, GD", "Dimension $d$", LOWEST_SHOWN),
    "wishart length": ("wishart_lengths", "Wishart prior, SGD", "Prompt length $L$", 0.5),
    "wishart dimension": ("wishart_dimensions", "Wishart prior, GD", "Dimension $d$", 0.1),
}
HEAD_STYLES = {
    "softmax": {"color": BLUE, "marker": "o"},
    "linear": {"color": WINE, "marker": "s"},
}


def sweep_table(sweeps: Mapping[str, Mapping[Any, Trajectory]]) -> pd.DataFrame:
    """Return the final cosine of each training path, with a random direction's as `null`.

    Each sweep is keyed by the head, and by the prompt length or the dimension.
    """
    last_steps, nulls = {}, []
    for swept, sweep in sweeps.items():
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
    """Tabulate the sweeps. The evidence comes from that over dimensions, with one covariance."""
    (results,) = sources
    sweeps = {swept: results.arrays(name) for swept, (name, *_) in SWEEPS.items()}
    return sweep_table(sweeps), sweep_ends(sweeps["dimension"])


def draw(table: pd.DataFrame) -> Figure:
    by_sweep = table.groupby("swept", sort=False)
    figure, grid = panels(len(by_sweep) // 2, 2, height=0.3 + 1.1 * len(by_sweep))
    for axes, (swept, of_sweep) in zip(grid, by_sweep, strict=True):
        _, title, xlabel, foot = SWEEPS[str(swept)]
        for head, rows in of_sweep.groupby("head", sort=False):
            band(axes, rows, "size", "cosine", label=f"{head} head", **HEAD_STYLES[str(head)])
        if rows["null"].max() > foot:  # it depends on the dimension alone
            axes.plot(rows["size"], rows["null"], label="random direction", **NULL)
        target = "v" if str(swept).startswith("wishart") else "u_1"
        axes.set(title=title, xlabel=xlabel, ylabel=f"Final absolute cosine with ${target}$")
        foot = min(foot, of_sweep["low"].min())
        axes.set_ylim(foot, 1 + 0.03 * (1 - foot))
    shared_legend(figure, grid)
    return figure


def recovery_across_dimensions(ends: pd.DataFrame) -> Claim:
    """Judge whether both heads end within the authors' figure, in every dimension tried.

    The measured value, the null and the control are those of the case with the lowest median.
    """
    cases = ends.groupby(["head", "dimension"], sort=False)
    conditions = [
        over(
            f"the {head} head's median is above {LOWEST_SHOWN} in {dimension} dimensions",
            median_interval(runs["cosine"]),
            LOWEST_SHOWN,
            name=f"the {head} head's median cosine in {dimension} dimensions",
        )
        for (head, dimension), runs in cases
    ]
    lowest = min((runs for _, runs in cases), key=lambda runs: runs["cosine"].median())
    claim = judged(
        f"In {ends['steps'].iloc[0]} steps of the authors' size, softmax and linear heads come "
        f"near the first principal component in {ends['dimension'].min()} to "
        f"{ends['dimension'].max()} dimensions",
        median_interval(lowest["cosine"]),
        *conditions,
        null=random_cosine(lowest["dimension"].iloc[0]),
        control=compared("untrained head", lowest["untrained"], lowest["cosine"]),
    )
    criterion = (
        f"The median final absolute cosine with that component is above {LOWEST_SHOWN}, where the "
        "authors' axis starts, for both heads in every dimension tried (measured: the lowest)"
    )
    return replace(claim, criterion=criterion)


CLAIMS = {"recovery-across-dimensions": recovery_across_dimensions}

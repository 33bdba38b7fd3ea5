"""Does the model use the low modes?

That the low modes dominate the representations does not show that predictions rest on them.

At the scored layer, the feature directions that carry some modes are projected out of every state:
those of the low modes, of as many of the highest (to the end of a tie), or of as many random
mixtures of modes. The directions come from another walk of the same placement. Bars are 95%
intervals over word placements, small dots are the placements, and the dotted line is an even guess
among the graph's words.
"""

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import level, scores
from attention_spectra.metrics.graph_claims import (
    ACCURACY_MARGIN,
    coverage,
    high_modes,
    on_whole_graph,
    unskilled,
    without_high_modes,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.outcomes import OUTCOMES, outcomes
from attention_spectra.metrics.predictions import chance_accuracy
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import draw_lines, draw_scores
from attention_spectra.plots.theme import INK, panels

KINDS = {"low": "low modes", "high": "high modes", "random": "random modes"}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    conditions = {"intact": "clean"} | {name: f"without_{kind}" for kind, name in KINDS.items()}
    found = {name: outcomes(source.subject, source.records(c)) for name, c in conditions.items()}
    accuracy, alignment = ({k: own[name] for k, own in found.items()} for name in [*OUTCOMES][:2])
    tables = [
        scores("accuracy", accuracy, SHARE),
        scores("alignment", alignment, SHARE),
        level("guess", "null", [-1, len(found)], guess := chance_accuracy(source.graph)),
    ]
    about = coverage(source.subject.clean) | high_modes(source.subject.modes) | {"guess": guess}
    return pd.concat(tables), pd.DataFrame(accuracy | about)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 2, height=2.5)
    draw_lines(grid[0], table, "guess")
    for axes, (panel, label) in zip(grid, OUTCOMES.items(), strict=False):
        draw_scores(axes, table, panel, {"intact": {"color": INK}})
        axes.set(xlabel="Removed", ylabel=label, ylim=0)
    return figure


def low_modes_used(rows: pd.DataFrame) -> Claim:
    low, high, random = (rows[name] for name in KINDS.values())
    lower = "accuracy without them (shown) is below that without as many random modes"
    claim = judged(
        "The model's predictions rest on the low modes",
        mean_interval(low, SHARE),
        over(lower, random - low, margin=ACCURACY_MARGIN),
        null=rows["intact"].mean(),
        control=compared("removal of random modes", random, low, higher=False),
        note=f"Without the high modes, accuracy is {high.mean():.2f}. "
        "The null is the intact model's.",
        unless=without_high_modes(rows) or unskilled(rows["intact"], rows["guess"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"low-modes-used": low_modes_used}

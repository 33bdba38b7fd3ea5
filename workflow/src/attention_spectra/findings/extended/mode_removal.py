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
from numpy.random import Generator

from attention_spectra.core.interventions import RemoveModes
from attention_spectra.core.seeds import derive_seed
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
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

# The condition of the records behind each name on the x axis.
REMOVALS = {
    "intact": "clean",
    "low modes": "without_low",
    "high modes": "without_high",
    "random modes": "without_random",
}
CONDITIONS = ["clean"]


def design(_graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """The clean walk without some modes, at the layer that is best on the other placements."""
    intact = settings["intact"].subject
    clean, layer = intact.clean[placement], max(int(intact.layers[placement]), 1)
    seed = derive_seed(settings["seed"], "modes", placement)
    return {
        f"without_{modes}": Walks(clean.walks, clean.windows, RemoveModes(modes, layer, seed))
        for modes in ("low", "high", "random")
    }


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate accuracy and alignment after each removal. The evidence is the accuracy."""
    (source,) = sources
    subject, guess = source.subject, chance_accuracy(source.graph)
    accuracy, alignment = {}, {}
    for name, condition in REMOVALS.items():
        outcome = outcomes(subject, source.records(condition))
        accuracy[name], alignment[name] = outcome["accuracy"], outcome["alignment"]
    tables = [
        scores("accuracy", accuracy, SHARE),
        scores("alignment", alignment, SHARE),
        level("guess", "null", [-1, len(REMOVALS)], guess),
    ]
    evidence = {**accuracy, **coverage(subject.clean), **high_modes(subject.modes), "guess": guess}
    return pd.concat(tables), pd.DataFrame(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, (accuracy, alignment) = panels(1, 2, height=2.5)
    draw_lines(accuracy, table, "guess")
    for axes, panel in ((accuracy, "accuracy"), (alignment, "alignment")):
        draw_scores(axes, table, panel, {"intact": {"color": INK}})
        axes.set(xlabel="Removed", ylabel=OUTCOMES[panel], ylim=0)
    return figure


def low_modes_used(rows: pd.DataFrame) -> Claim:
    """Judge whether removing the low modes costs more accuracy than removing random ones."""
    low, high, random = rows["low modes"], rows["high modes"], rows["random modes"]
    claim = judged(
        "The model's predictions rest on the low modes",
        mean_interval(low, SHARE),
        over(
            "accuracy without them (shown) is below that without as many random modes",
            random - low,
            margin=ACCURACY_MARGIN,
            name="the loss of accuracy, beyond that from removing random modes,",
        ),
        null=random.mean(),
        control=compared("removal of random modes", random, low, higher=False),
        note=f"The intact model's accuracy is {rows['intact'].mean():.2f}, and without the "
        f"high modes it is {high.mean():.2f}.",
        unless=without_high_modes(rows) or unskilled(rows["intact"], rows["guess"]),
    )
    return on_whole_graph(claim, rows)


CLAIMS = {"low-modes-used": low_modes_used}

"""Which heads carry accuracy, and which geometry?

The paper's theory needs heads that attend to a word's neighbours. A simpler account needs only
induction heads, which copy what followed a word before, and previous-token heads.

Heads are ranked on repeated random tokens (induction, previous-token) or by their attention to
neighbours on other placements (B-type). The top ones are set to their mean output, and so are as
many other heads of the same blocks, drawn at random (open marks). If they are set to zero instead,
the random heads come from any block. The measures are from the last window, at the intact model's
scored layer. Bars are 95% intervals over word placements, and are set slightly apart.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.errors import LacksMeasure
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.curves import REPLICATES, dotted, level
from attention_spectra.metrics.geometry import own_word_null
from attention_spectra.metrics.graph_claims import (
    ACCURACY_MARGIN,
    ALIGNMENT_MARGIN,
    coverage,
    on_whole_graph,
    saturated,
    unskilled,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.outcomes import OUTCOMES, outcomes
from attention_spectra.metrics.predictions import chance_accuracy
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import (
    Style,
    draw_points,
    draw_replicates,
    series_names,
    shared_legend,
)
from attention_spectra.plots.theme import (
    BLUE,
    GREEN,
    INK,
    NULL,
    PURPLE,
    RED,
    panels,
)

NEEDS = ("attention", "ablation")
KINDS = ("induction", "previous_token", "neighbour")
SERIES: dict[str, tuple[str, Style]] = {
    "induction": ("induction heads", {"color": BLUE, "marker": "o"}),
    "like_induction": ("matched to induction", {"color": BLUE, "marker": "o", "mfc": "w"}),
    "previous_token": ("previous-token heads", {"color": GREEN, "marker": "s"}),
    "like_previous_token": (
        "matched to previous-token",
        {"color": GREEN, "marker": "s", "mfc": "w"},
    ),
    "neighbour": ("top B-type heads", {"color": RED, "marker": "^"}),
    "like_neighbour": ("matched to B-type", {"color": RED, "marker": "^", "mfc": "w"}),
    "random": ("random heads", {"color": PURPLE, "marker": "x"}),
}
NAMES, STYLES = {kind: name for kind, (name, _) in SERIES.items()}, dict(SERIES.values())


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, counts = source.subject, source.levels("induction")
    if not counts:
        raise LacksMeasure("the model has fewer heads than `extended.ablated_heads`: lower it")
    curves, last, intact = [], {}, outcomes(subject, subject.clean)
    for kind, name in ((kind, name) for kind, name in NAMES.items() if source.levels(kind)):
        steps = [intact, *(outcomes(subject, source.records(f"{kind}-{n}")) for n in counts)]
        last[kind] = steps[-1]
        for panel in OUTCOMES:
            found = np.column_stack([step[panel] for step in steps])
            curves.append(dotted(panel, name, [0, *counts], found, SHARE))
    null_99 = source.null(subject.scored_means(subject.clean))[1]
    own = own_word_null(subject.clean * subject.has_own_words, subject.layers, source.target)[1]
    nulls = chance_accuracy(source.graph), null_99, own
    curves += map(level, OUTCOMES, ["null"] * 3, [[0, *counts]] * 3, nulls)
    about = {"heads": counts[-1], "guess": nulls[0], "null_99": null_99, **coverage(subject.clean)}
    evidence = [
        last[kind]
        .join(last.get(f"like_{kind}", last.get("random", intact)).add_prefix("random_"))
        .join(intact.add_prefix("intact_"))
        .assign(kind=NAMES[kind], **about)
        for kind in KINDS
    ]
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.9)
    counts = np.unique(table["x"])
    for axes, (panel, label) in zip(grid, OUTCOMES.items(), strict=True):
        drawn = [name for name in series_names(table, panel) if name in STYLES]
        for index, name in enumerate(drawn):
            own = table[(table["series"] == name) & ((table["x"] > 0) | (index == 0))]
            aside = 0.8 * ((index + 0.5) / len(drawn) - 0.5) * (own["x"] > 0)
            own = own.assign(x=np.searchsorted(counts, own["x"]) + aside)
            for rows, style in (
                (own[own["x"] == 0], {"color": INK}),
                (own[own["x"] > 0], STYLES[name]),
            ):
                named = {"label": name} if "marker" in style else {}
                draw_points(axes, rows[rows["panel"] == panel], **style, **named)
                draw_replicates(axes, rows[rows["panel"] == panel + REPLICATES], style["color"])
        null = table[(table["panel"] == panel) & (table["series"] == "null")]
        axes.axhline(null["y"].mean(), label="null", **NULL)
        axes.set_xticks(range(len(counts)), [f"{count:.0f}" for count in counts])
        axes.set(xlabel="Heads switched off", ylabel=label, ylim=(0, 1.02), xlim=(-0.2, None))
    shared_legend(figure, grid, columns=4)
    return figure


def _ablation(rows: pd.DataFrame, outcome: str, margin: float) -> Claim:
    top, random, heads = rows[outcome], rows[f"random_{outcome}"], rows["heads"].max()
    lower = f"without the top {heads}, {outcome} is lower than without as many random heads"
    broken = " Without them it predicts worse than a guess, so it has lost more than a geometry."
    no_skill = unskilled(rows["intact_accuracy"], rows["guess"])
    claim = judged(
        f"These heads matter more to {outcome} than others do",
        mean_interval(top, SHARE),
        over(lower, random - top, margin=margin),
        null=random.mean(),
        control=compared("loss of random heads", random, top, higher=False),
        note=f"The intact model scores {rows[f'intact_{outcome}'].mean():.2f}."
        + broken * bool(rows["accuracy"].mean() < rows["guess"].mean() and not no_skill),
        unless=no_skill if outcome == "accuracy" else saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def ablation_accuracy(table: pd.DataFrame) -> Cases:
    return {k: _ablation(rows, "accuracy", ACCURACY_MARGIN) for k, rows in cases_of(table, "kind")}


def ablation_geometry(table: pd.DataFrame) -> Cases:
    return {
        k: _ablation(rows, "alignment", ALIGNMENT_MARGIN) for k, rows in cases_of(table, "kind")
    }


CLAIMS = {"ablation-accuracy": ablation_accuracy, "ablation-geometry": ablation_geometry}

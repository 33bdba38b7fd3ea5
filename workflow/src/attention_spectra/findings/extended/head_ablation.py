"""Which heads carry accuracy, and which geometry?

The paper's theory needs heads that attend to a word's neighbours. A simpler account needs only
induction heads, which copy what followed a word before, and previous-token heads.

Heads are ranked on repeated random tokens (induction, previous-token) or by their attention to
neighbours on other placements (B-type). The top ones are set to their mean output, and so are as
many other heads of the same blocks, drawn at random (open marks). If they are set to zero instead,
the random heads come from any block. The measures are from the last window, at the intact model's
scored layer. Bars are 95% intervals over word placements, and are set slightly apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.random import Generator

from attention_spectra.core.errors import LacksMeasure
from attention_spectra.core.head_choice import matched_heads, top_heads
from attention_spectra.core.interventions import AblateHeads, AblateTopHeads, Intervention
from attention_spectra.core.record import Record
from attention_spectra.core.seeds import derive_seed
from attention_spectra.findings.designs import Conditions, Walks
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.graph import Graph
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
    NULL_OR_PERCENTILE,
    Style,
    draw_points,
    draw_replicates,
    series_names,
    shared_legend,
)
from attention_spectra.plots.theme import BLUE, INK, NULL, OLIVE, PURPLE, WINE, panels

NEEDS = ("attention", "ablation")
# The kinds of head about which claims are made. `like_<kind>` is as many others of their blocks.
RANKED_KINDS = ("induction", "previous_token", "neighbour")
# The name of each kind's series. Its records have the conditions `<kind>-<number of heads>`.
NAMES = {
    "induction": "induction heads",
    "like_induction": "matched to induction",
    "previous_token": "previous-token heads",
    "like_previous_token": "matched to previous-token",
    "neighbour": "top B-type heads",
    "like_neighbour": "matched to B-type",
    "random": "random heads",
}
STYLES: dict[str, Style] = {
    "induction heads": {"color": BLUE, "marker": "o"},
    "matched to induction": {"color": BLUE, "marker": "o", "markerfacecolor": "white"},
    "previous-token heads": {"color": OLIVE, "marker": "s"},
    "matched to previous-token": {"color": OLIVE, "marker": "s", "markerfacecolor": "white"},
    "top B-type heads": {"color": WINE, "marker": "^"},
    "matched to B-type": {"color": WINE, "marker": "^", "markerfacecolor": "white"},
    "random heads": {"color": PURPLE, "marker": "x"},
}
CONDITIONS = ["clean"]


def design(_graph: Graph, placement: int, _rng: Generator, settings: Settings) -> Conditions:
    """The clean walk again, under each of the `ablations`."""
    intact = settings["intact"].subject.clean
    clean = intact[placement]
    return {
        condition: Walks(clean.walks, clean.windows, ablation)
        for condition, ablation in ablations(intact, placement, settings)
    }


def ablations(
    intact: Sequence[Record], placement: int, settings: Settings
) -> Iterator[tuple[str, Intervention]]:
    """Ablate the top induction, previous-token and neighbour heads, and random ones as controls.

    Neighbour heads are ranked on the other placements' `intact` records. A count beyond the heads
    that were measured, as in a hybrid model, is left out.
    """
    if intact[0].source.keys() & {"no_attention", "no_ablation"}:
        return
    others = [record for index, record in enumerate(intact) if index != placement] or intact
    on_neighbours = np.array([record.attention_share for record in others]).mean(axis=0)[..., 1]
    is_measured = ~np.isnan(on_neighbours)
    heads, to_mean = int(is_measured.sum()), settings["ablation"] == "mean"
    control_seed = derive_seed(settings["seed"], "random heads", placement)
    score_seed = derive_seed(settings["seed"], "head scores")
    by_share = [max(1, round(share * heads)) for share in settings["ablated_shares"]]
    for count in sorted(
        {count for count in settings["ablated_heads"] or by_share if count <= heads}
    ):
        for score in ("induction", "previous_token"):
            top = AblateTopHeads(score, count, score_seed, to_mean)
            yield f"{score}-{count}", top
            if to_mean:
                yield f"like_{score}-{count}", replace(top, matched_seed=control_seed)
        neighbour_heads = top_heads(on_neighbours, count)
        yield f"neighbour-{count}", AblateHeads(neighbour_heads, to_mean)
        if to_mean:
            matched = matched_heads(neighbour_heads, on_neighbours.shape, control_seed)
            yield f"like_neighbour-{count}", AblateHeads(matched, to_mean)
        else:
            draws = np.random.default_rng(control_seed).random(on_neighbours.shape)
            anywhere = top_heads(np.where(is_measured, draws, np.nan), count)
            yield f"random-{count}", AblateHeads(anywhere)


def _nulls(source: Source) -> dict[str, float]:
    """Return each outcome's level by chance: a guess's accuracy, or a 99th percentile."""
    subject = source.subject
    _, alignment_99 = source.null(subject.scored_means(subject.clean))
    own_word_99 = np.nan
    if subject.has_own_words:
        _, own_word_99 = own_word_null(subject.clean, subject.layers, source.target)
    return {
        "accuracy": chance_accuracy(source.graph),
        "alignment": alignment_99,
        "own_word_alignment": own_word_99,
    }


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate the outcomes against the number of ablated heads, for each kind of head.

    The evidence is the outcomes at the largest number. Its columns `random_…` are those of as many
    random heads, and `intact_…` the intact model's.
    """
    (source,) = sources
    subject, counts = source.subject, source.levels("induction")
    if not counts:
        raise LacksMeasure("the model has fewer heads than `extended.ablated_heads`: lower it")
    intact = outcomes(subject, subject.clean)
    curves, most_ablated = [], {}
    for kind, name in NAMES.items():
        if not source.levels(kind):
            continue
        ablated = [outcomes(subject, source.records(f"{kind}-{count}")) for count in counts]
        most_ablated[kind] = ablated[-1]
        for panel in OUTCOMES:
            values = np.column_stack([outcome[panel] for outcome in (intact, *ablated)])
            curves.append(dotted(panel, name, [0, *counts], values, SHARE))
    nulls = _nulls(source)
    curves += [level(panel, "null", [0, *counts], nulls[panel]) for panel in OUTCOMES]

    shared_columns = {
        "heads": counts[-1],
        "guess": nulls["accuracy"],
        "null_99": nulls["alignment"],
        **coverage(subject.clean),
    }
    from_any_block = most_ablated.get("random", intact)
    evidence = []
    for kind in RANKED_KINDS:
        random = most_ablated.get(f"like_{kind}", from_any_block)
        rows = most_ablated[kind].join([random.add_prefix("random_"), intact.add_prefix("intact_")])
        evidence.append(rows.assign(kind=NAMES[kind], **shared_columns))
    return pd.concat(curves), pd.concat(evidence)


def _draw_series(axes: Axes, rows: pd.DataFrame, panel: str, **style: Any) -> None:
    """Draw the means among these rows with their intervals, and the replicates as dots."""
    draw_points(axes, rows[rows["panel"] == panel], **style)
    draw_replicates(axes, rows[rows["panel"] == panel + REPLICATES], style["color"])


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.9)
    counts = np.unique(table["x"])
    table = table.assign(x=np.searchsorted(counts, table["x"]))  # spaces the counts evenly
    intact, ablated = table[table["x"] == 0], table[table["x"] > 0]
    for axes, (panel, label) in zip(grid, OUTCOMES.items(), strict=True):
        names = [name for name in series_names(table, panel) if name in STYLES]
        # Every series starts from the same intact model, which is drawn only once.
        _draw_series(axes, intact[intact["series"] == names[0]], panel, color=INK)
        for index, name in enumerate(names):
            rows = ablated[ablated["series"] == name]
            shift = 0.8 * ((index + 0.5) / len(names) - 0.5)
            _draw_series(axes, rows.assign(x=rows["x"] + shift), panel, label=name, **STYLES[name])
        null = table[(table["panel"] == panel) & (table["series"] == "null")]
        axes.axhline(null["y"].mean(), label=NULL_OR_PERCENTILE, **NULL)
        axes.set_xticks(range(len(counts)), [f"{count:.0f}" for count in counts])
        axes.set(xlabel="Heads switched off", ylabel=label, ylim=(0, 1.02), xlim=(-0.2, None))
    shared_legend(figure, grid, columns=4)
    return figure


def _judge_kind(rows: pd.DataFrame, outcome: str, margin: float) -> Claim:
    """Judge whether ablating one kind's top heads lowers an outcome more than random heads do."""
    top, random, heads = rows[outcome], rows[f"random_{outcome}"], rows["heads"].max()
    never_predicted = unskilled(rows["intact_accuracy"], rows["guess"])
    note = f"The intact model scores {rows[f'intact_{outcome}'].mean():.2f}."
    if rows["accuracy"].mean() < rows["guess"].mean() and not never_predicted:
        note += " Without them it predicts worse than a guess, so it has lost more than a geometry."
    claim = judged(
        f"These heads matter more to {outcome} than others do",
        mean_interval(top, SHARE),
        over(
            f"without the top {heads}, {outcome} is lower than without as many random heads",
            random - top,
            margin=margin,
            name=f"the loss of {outcome}, beyond that from ablating random heads,",
        ),
        null=random.mean(),
        control=compared("loss of random heads", random, top, higher=False),
        note=note,
        unless=never_predicted if outcome == "accuracy" else saturated(rows["null_99"]),
    )
    return on_whole_graph(claim, rows)


def ablation_accuracy(table: pd.DataFrame) -> Cases:
    """Judge, for each kind of head, whether accuracy depends on it."""
    kinds = cases_of(table, "kind")
    return {kind: _judge_kind(rows, "accuracy", ACCURACY_MARGIN) for kind, rows in kinds}


def ablation_geometry(table: pd.DataFrame) -> Cases:
    """Judge, for each kind of head, whether alignment depends on it."""
    kinds = cases_of(table, "kind")
    return {kind: _judge_kind(rows, "alignment", ALIGNMENT_MARGIN) for kind, rows in kinds}


CLAIMS = {"ablation-accuracy": ablation_accuracy, "ablation-geometry": ablation_geometry}

"""Does the paper's attention predict what each block writes?

In the paper, a head averages over the same word and over its neighbours. With each head's measured
shares of those two, and the model's own value and output maps, that predicts what a block's
attention adds to the word means. Nothing is fitted.

R² is the share of what attention really adds, in the last window, that a prediction explains.
Measured attention, averaged from word to word, shows how much any such account could explain. The
nulls drop the neighbours, or take them from a rewired graph with the same degrees. Bottom left: the
gain of the low modes, as in the blocks' budget, for each block. Bottom right: how well the heads'
own word-to-word maps are fitted by a mixture of the same word, neighbours and all words. Bands and
bars are 95% intervals over word placements, and small dots are the placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.record import PREDICTIONS, Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.criteria import compared, judged, over, sentences, shown
from attention_spectra.metrics.curves import curve, scores
from attention_spectra.metrics.energy import low_log_odds
from attention_spectra.metrics.graph_claims import (
    blind_head_note,
    coverage,
    high_modes,
    neighbour_leads,
    on_whole_graph,
    seeks_neighbours,
    without_high_modes,
)
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.subject import layer_alignments
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import (
    Style,
    draw_lines,
    draw_scores,
    layer_axis,
    shared_legend,
)
from attention_spectra.plots.theme import (
    BLUE,
    INK,
    OLIVE,
    THEORY,
    WINE,
    panels,
)

NEEDS = ("attention", "budget")
MEASURED, PAPER, NO_NEIGHBOURS, REWIRED = PREDICTIONS
AT_MOST_ONE = (-np.inf, 1.0)  # the range of R²
USEFUL_FIT = 0.1  # the least R² that counts as a prediction
FORMING_BLOCKS = 3
FIT_MARGIN = 0.02  # a smaller difference in R² counts as none
STYLES: dict[str, Style] = {
    MEASURED: {"color": INK, "linewidth": 0.8},
    PAPER: {"color": BLUE},
    NO_NEIGHBOURS: {"color": WINE, "linestyle": "--"},
    REWIRED: {"color": OLIVE, "linestyle": "-."},
}


def _medians(records: list[Record]) -> pd.DataFrame:
    """The median R² over blocks, with a row for each placement and a column for each prediction."""
    medians = [
        pd.DataFrame(record.measured("theory_fit"), columns=list(PREDICTIONS)).median()
        for record in records
    ]
    return pd.DataFrame(medians).astype(float)


def _gain_rows(records: list[Record], modes: Spectrum) -> pd.DataFrame:
    """For each block, the low modes' gain from attention: predicted as `x`, and measured as `y`."""
    blocks = records[0].budgeted
    odds = low_log_odds(np.array([record.measured("block_power") for record in records]), modes)
    before, measured, _, predicted = np.moveaxis(odds[:, blocks], -1, 0)
    x, y = (predicted - before).mean(axis=0), (measured - before).mean(axis=0)
    return pd.DataFrame({"panel": "gains", "layer": blocks + 1, "x": x, "y": y})


def _fit_where_graph_forms(source: Source) -> str:
    """The paper's R² in the blocks that raise own-word alignment most, as a phrase."""
    records, blocks = source.subject.clean, source.subject.clean[0].budgeted
    alignments = pd.DataFrame(layer_alignments(records, source.target, field="own_means")).mean()
    rises = alignments.diff().fillna(0)[blocks + 1]
    fits = np.mean([record.measured("theory_fit") for record in records], axis=0)
    column, layers = PREDICTIONS.index(PAPER), sorted(rises.nlargest(FORMING_BLOCKS).index)
    return ", ".join(f"{shown(fits[layer - 1, column])} in layer {layer}" for layer in layers)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    subject, modes = sources[0].subject, spectrum(sources[0].graph)
    fits = np.array([record.measured("theory_fit") for record in subject.clean])
    blocks, medians = subject.clean[0].budgeted, _medians(subject.clean)
    layers = blocks + 1
    curves = [
        curve("by layer", name, layers, fits[:, blocks, index], AT_MOST_ONE)
        for index, name in enumerate(PREDICTIONS)
    ]
    for name, records in (("model", subject.clean), ("shuffled walk", subject.shuffled)):
        maps = [pd.DataFrame(record.measured("map_fit")).median(axis=1) for record in records]
        curves.append(curve("maps", name, layers, np.array(maps)[:, blocks], AT_MOST_ONE))
    evidence = medians.join(_medians(subject.shuffled).add_prefix("shuffled ")).assign(
        **coverage(subject.clean),
        **high_modes(modes),
        **neighbour_leads(subject.clean),
        forming=_fit_where_graph_forms(sources[0]),
    )
    points = scores("medians", {name: medians[name] for name in PREDICTIONS}, AT_MOST_ONE)
    return pd.concat([*curves, points, _gain_rows(subject.clean, modes)]), evidence


def draw(table: pd.DataFrame) -> Figure:
    figure, (by_layer, medians, gains, maps) = panels(2, 2, height=4.9)
    draw_lines(by_layer, table, "by layer", STYLES)
    by_layer.set(ylabel="$R^2$ of what attention adds", ylim=(max(by_layer.get_ylim()[0], -0.6), 1))
    by_layer.set_title("Each block")
    draw_scores(medians, table, "medians", STYLES)
    medians.set(ylabel="Median $R^2$", title="Over blocks", ylim=(None, 1))
    rows = table[table["panel"] == "gains"]
    gains.scatter(rows["x"], rows["y"], s=10, color=BLUE, linewidths=0)
    gains.axline((0, 0), slope=1, label="as predicted", **THEORY)
    gains.legend(loc="upper left")
    gains.set(xlabel="Predicted gain", ylabel="Measured gain", title="Gain of the low modes")
    draw_lines(maps, table, "maps")
    maps.set(ylabel="$R^2$ of the median head", title="Word-to-word maps", ylim=(0, 1))
    maps.legend(loc="upper right")
    for axes in (by_layer, maps):
        layer_axis(axes)
    shared_legend(figure, [by_layer])
    return figure


def theory_predicts_blocks(rows: pd.DataFrame) -> Claim:
    fit = mean_interval(rows[PAPER], AT_MOST_ONE)
    gain = rows[PAPER] - rows[NO_NEIGHBOURS]
    shuffled_gain = rows[f"shuffled {PAPER}"] - rows[f"shuffled {NO_NEIGHBOURS}"]
    conditions = [
        over(
            f"the median R² over blocks is above {USEFUL_FIT}",
            fit,
            USEFUL_FIT,
            name="the median R² over blocks",
        ),
        over(
            "it is above that with no neighbours",
            gain,
            margin=FIT_MARGIN,
            name="the R² that neighbours add",
        ),
    ]
    if not rows[PAPER].equals(rows[REWIRED]):  # a star cannot be rewired
        conditions.append(
            over(
                "it is above that on a rewired graph",
                rows[PAPER] - rows[REWIRED],
                margin=FIT_MARGIN,
                name="the lead in R² over a rewired graph",
            )
        )
    conditions += [
        over(
            "neighbours add more to it than on a shuffled walk",
            gain - shuffled_gain,
            margin=FIT_MARGIN,
            name="the R² that neighbours add, minus that on a shuffled walk,",
        ),
        seeks_neighbours(rows),
    ]
    claim = judged(
        "The paper's attention, with the model's own values, predicts part of what blocks write",
        fit,
        *conditions,
        null=rows[REWIRED].mean(),
        control=compared("prediction with no neighbours", rows[NO_NEIGHBOURS], rows[PAPER]),
        note=sentences(
            f"With no neighbours, R² is already {shown(rows[NO_NEIGHBOURS].mean())}"
            f", and with measured attention it is {shown(rows[MEASURED].mean())}.",
            f"Where own-word alignment rises most, R² is {rows['forming'].iloc[0]}.",
            "The previous token is a neighbour, so attention to it is part of what is predicted.",
            blind_head_note(rows),
        ),
        unless=without_high_modes(rows),
    )
    return on_whole_graph(claim, rows)


CONDITIONS = ["clean", "shuffled"]
CLAIMS = {"theory-predicts-blocks": theory_predicts_blocks}

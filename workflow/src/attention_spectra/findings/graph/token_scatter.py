"""Do a word's tokens draw together as the model reads on?

Half of the paper's thesis (Theorem 1) is that the token at position k comes within a constant over
√k of a state that depends only on its word. Then the tokens of one word must near each other at
least as fast.

Scatter is the root-mean-square distance of a window's tokens from their word's mean, relative to
that in the first window drawn. The windows are those that end after ten times as many words as the
graph has nodes. The paper's own simplified model reads the same walks, to show that this measure
can see the rate. Bands and bars are 95% intervals over word placements, and small dots are the
placements.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.rates import SLOWEST_SLOPE
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, shown, under
from attention_spectra.metrics.curves import curve, scores
from attention_spectra.metrics.graph_claims import ECHO
from attention_spectra.metrics.intervals import POSITIVE, log_log_slope, mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import (
    Style,
    context_axis,
    draw_lines,
    draw_scores,
    shared_legend,
)
from attention_spectra.plots.theme import NULL, SKY, THEORY, WINE, panels
from attention_spectra.synthetic.model import simulate

SYNTHETIC = "synthetic model"


def measure(sources: list[Source], _settings: Settings) -> Findings:
    subject = sources[0].subject
    (start, stop), words = subject.clean[0].windows.T, len(subject.graph.words)
    late = (start >= words) & (stop >= 10 * words)
    late[-1] = True
    middles = np.sqrt((start + 1) * stop)[late]
    scatter = np.array([record.measured("token_scatter")[:, late] for record in subject.clean])
    by_series: dict[str, Iterable[Floats]] = {
        # Layer 0 is never used, because the embedding has not yet attended to any context.
        "model": scatter[np.arange(len(scatter)), np.maximum(subject.layers, 1)],
        "model, layer 1": scatter[:, 1],
        "previous-token control": [
            record.measured("token_scatter")[-1, late] for record in subject.control
        ],
    }
    by_series[SYNTHETIC] = [
        simulate(subject.graph, record.walks, windows=record.windows, seed=seed, layers=1).measured(
            "token_scatter"
        )[1, late]
        for seed, record in enumerate(subject.clean)
    ]
    slopes, curves = {}, []
    for name, placements in by_series.items():
        slopes[name] = [log_log_slope(middles, values) for values in placements]
        relative = [values / (values[0] or np.nan) for values in placements]
        curves.append(curve("scatter", name, middles, relative, POSITIVE))
    curves.append(curve("scatter", "the theorem's rate", middles, np.sqrt(middles[0] / middles)))
    evidence = {"slope": slopes["model"], "control": slopes["previous-token control"]}
    evidence["synthetic"] = slopes[SYNTHETIC]
    table = pd.concat([*curves, scores("slopes", slopes)])
    return table, pd.DataFrame(evidence).assign(windows=len(middles))


def draw(table: pd.DataFrame) -> Figure:
    figure, (scatter, slopes) = panels(1, 2, height=2.6, width_ratios=[1.5, 1])
    styles: dict[str, Style] = {
        "model, layer 1": {"color": SKY},
        SYNTHETIC: {"color": WINE},
        "the theorem's rate": THEORY,
    }
    draw_lines(scatter, table, "scatter", styles, marker="o")
    context_axis(scatter)
    scatter.set(xlabel="Position $k$ (the window's middle)", ylabel="Relative scatter", ylim=0)
    draw_scores(slopes, table, "slopes", styles)
    slopes.axhline(-0.5, **THEORY)
    slopes.axhline(0, **NULL)
    slopes.set_ylabel("Log–log slope")
    shared_legend(figure, [scatter])
    return figure


def context_rate(rows: pd.DataFrame) -> Claim:
    slope = mean_interval(rows["slope"])
    positive_control, untestable = rows["synthetic"].mean(), ""
    seen = f"By the same measure, the paper's own model has a slope of {shown(positive_control)}."
    if rows["windows"].max() < 2:
        untestable = "A slope needs two late windows: lengthen the walk."
    elif positive_control > SLOWEST_SLOPE:
        untestable = f"{seen} So these walks and windows cannot show the rate."
    return judged(
        "Along the context, a word's tokens draw together at the rate 1/√k",
        slope,
        under(
            "the log–log slope of their scatter at the scored layer is below −0.4",
            slope,
            SLOWEST_SLOPE,
            name="the scatter's log–log slope",
        ),
        null=0,
        control=compared(ECHO, rows["control"], rows["slope"], higher=False),
        note=seen,
        unless=untestable,
    )


CLAIMS = {"context-rate": context_rate}

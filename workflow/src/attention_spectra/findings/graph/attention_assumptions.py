"""Do real heads meet the theorem's assumptions?

Theorem 1 assumes that attention is nice: of k tokens, the first j get at most ψ j/k, for one
constant ψ. It also assumes that attention reflects a function of the words: a token's mass on each
word nears a fixed mixture of the same word, its neighbours and all words, at the rate 1/√k.

Sinks are set aside. Left: the smallest ψ at each position, for the median head and the 90th
percentile. Middle: how far the mass by word lies from the nearest such mixture. Right: the share of
heads whose log–log slope in k is below a value; dotted lines mark the criteria. Bands are 95%
intervals over word placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, shown, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.intervals import POSITIVE, SHARE, log_log_slope, mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import (
    Style,
    context_axis,
    draw_lines,
    shared_legend,
)
from attention_spectra.plots.theme import (
    BLUE,
    NULL,
    OLIVE,
    SKY,
    THEORY,
    WINE,
    panels,
)

NEEDS = ("attention",)
MEASURES = {"niceness": "head_niceness", "reflection": "head_reflection"}
NICE_SLOPE, REFLECTING_SLOPE = 0.25, -0.4
STYLES: dict[str, Style] = {
    "median head": {"color": BLUE},
    "90th percentile": {"color": SKY},
    "the theorem's rate": THEORY,
    "ψ": {"color": OLIVE},
    "distance": {"color": WINE},
}


def _by_head(records: list[Record], name: str) -> Floats:
    """One of `MEASURES` as (placement, head, query), for all heads whose attention is known."""
    values = np.array([record.measured(MEASURES[name]) for record in records])
    has_attention = ~np.isnan(records[0].measured("attention_share")[..., 0])
    return np.where(np.isfinite(values), values, np.nan)[:, has_attention]


def head_slopes(records: list[Record], name: str) -> Floats:
    """The log–log slope of one of `MEASURES` against position, as (placement, head)."""
    positions, slopes = records[0].measured("query_positions") + 1, []
    for heads in _by_head(records, name):
        slopes.append([log_log_slope(positions, values) for values in heads])
    return np.array(slopes)


def _quantile_of_heads(values: Floats, quantile: float) -> Floats:
    """Each placement's quantile over heads, of (placement, head, …) `values`, ignoring NaN."""
    quantiles = [pd.DataFrame(heads).quantile(quantile).to_numpy() for heads in values]
    return np.array(quantiles).squeeze()


def measure(sources: list[Source], _settings: Settings) -> Findings:
    subject, curves, evidence = sources[0].subject, {}, {}
    positions, grid = subject.clean[0].measured("query_positions") + 1, np.linspace(-1, 1, 41)
    for name, symbol, judged_quantile in (("niceness", "ψ", 0.9), ("reflection", "distance", 0.5)):
        values, slopes = _by_head(subject.clean, name), head_slopes(subject.clean, name)
        for series, quantile in (("median head", 0.5), ("90th percentile", 0.9)):
            by_position = _quantile_of_heads(values, quantile)
            curves[name, series] = curve(name, series, positions, by_position, POSITIVE)
        share_below = (slopes[..., None] < grid).mean(axis=1)
        curves["slopes", symbol] = curve("slopes", symbol, grid, share_below, SHARE)
        shuffled = head_slopes(subject.shuffled, name)
        evidence[name] = np.ravel(_quantile_of_heads(slopes, judged_quantile))
        evidence[f"shuffled_{name}"] = np.ravel(_quantile_of_heads(shuffled, judged_quantile))
    height = curves["reflection", "median head"]["y"].iloc[0]
    rate = height * np.sqrt(positions[0] / positions)
    table = pd.concat(
        [*curves.values(), curve("reflection", "the theorem's rate", positions, rate)]
    )
    return table, pd.DataFrame(evidence).assign(words=len(subject.graph.words))


def draw(table: pd.DataFrame) -> Figure:
    figure, (nice, reflects, slopes) = panels(1, 3, height=2.6)
    for axes, panel in zip((nice, reflects), MEASURES, strict=True):
        draw_lines(axes, table, panel, STYLES)
        context_axis(axes)
        axes.set(xlabel="Position $k$", ylim=0)
    nice.set(title="Nice", ylabel="Smallest ψ")
    reflects.set(title="Reflects a function", ylabel="Distance from the mixture")
    draw_lines(slopes, table, "slopes", STYLES)
    for name, bound in (("ψ", NICE_SLOPE), ("distance", REFLECTING_SLOPE)):
        slopes.axvline(bound, **{**NULL, **STYLES[name]})
    slopes.set(title="All heads", xlabel="Log–log slope", ylabel="Share of heads below it")
    shared_legend(figure, [reflects, slopes])
    return figure


def attention_nice(rows: pd.DataFrame) -> Claim:
    slope = mean_interval(rows["niceness"])
    name = "the log–log slope of ψ in the position, at the 90th percentile of heads,"
    return judged(
        "Sinks aside, heads do not dwell on the start of the text: they are nice",
        slope,
        under(f"{name} is below {shown(NICE_SLOPE)}", slope, NICE_SLOPE, name=name),
        null=1,
        control=compared(
            "shuffled walk", rows["shuffled_niceness"], rows["niceness"], higher=False
        ),
    )


def attention_reflects(rows: pd.DataFrame) -> Claim:
    slope = mean_interval(rows["reflection"])
    name = "the median head's log–log slope of the distance"
    too_few_words = "Any attention on so few words is a mixture of the paper's types."
    return judged(
        "A head's attention by word nears a mixture of the paper's types at the rate 1/√k",
        slope,
        under(f"{name} is below {shown(REFLECTING_SLOPE)}", slope, REFLECTING_SLOPE, name=name),
        null=0,
        control=compared(
            "shuffled walk", rows["shuffled_reflection"], rows["reflection"], higher=False
        ),
        unless=too_few_words if rows["words"].max() <= 3 else "",
    )


CONDITIONS = ["clean", "shuffled"]
CLAIMS = {"attention-nice": attention_nice, "attention-reflects": attention_reflects}

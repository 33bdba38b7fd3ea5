"""Tokens approach a limit that depends only on their word

Theorem 1 says that in a model with the assumed attention, the state of the token at position k
comes within a constant over √k of a limit, its word's latent. The constant grows with each layer,
so a deeper layer needs a longer context before that rate shows.

Solid lines are root-mean-square (RMS) distances to the latent in the longest synthetic walks, with
95% bands over walks. The dashed line has the predicted slope, at an arbitrary height. Dash-dotted
lines are a control whose attention does not spread as the context grows: a token sees only itself
and the token before it, besides the first.
"""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.findings.rates import (
    GUIDE,
    distance_axes,
    distance_curve,
    falls_at_the_rate,
    guide_below,
    slopes,
)
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged
from attention_spectra.metrics.intervals import mean_interval
from attention_spectra.metrics.verdicts import EXACT, Cases, Claim, cases_of
from attention_spectra.plots.lines import Style, draw_lines, series_names
from attention_spectra.plots.theme import GREY, THEORY, panels, shades
from attention_spectra.synthetic.traces import Trace, load_traces, trace_of

CONTROL = "two-token control"
CONTROL_LINE: Style = {"linestyle": "-.", "linewidth": 0.7}


def context_evidence(traces: Sequence[Trace], controls: Sequence[Trace]) -> pd.DataFrame:
    """A row for each layer and walk, with the slope of the model's and the control's distance."""
    return pd.concat(
        pd.DataFrame(
            {
                "walk": range(len(traces)),
                "slope": slopes(traces, layer),
                "layer": layer,
                "control": slopes(controls, layer),
                "largest_distance": [trace.distances[row].max() for trace in traces],
            }
        )
        for row, layer in enumerate(traces[0].layers)
    )


def context_table(traces: Sequence[Trace], controls: Sequence[Trace]) -> pd.DataFrame:
    layers = traces[0].layers
    model = [distance_curve("distance", f"layer {layer}", traces, layer) for layer in layers]
    control = [distance_curve("control", f"layer {layer}", controls, layer) for layer in layers]
    return pd.concat([*model, guide_below(model[0]), *control])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    *_, longest = sources[0].long_runs().values()
    traces = [trace_of(record) for record in longest]
    controls = load_traces(sources[0].record_folders, "two tokens")
    return context_table(traces, controls), context_evidence(traces, controls)


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.9)
    layers = series_names(table, "control")
    styles: dict[str, Style] = {GUIDE: THEORY}
    for name, colour in zip(layers, shades(len(layers)), strict=True):
        styles[name] = {"color": colour}
    draw_lines(axes, table, "distance", styles)
    axes.plot([], [], label=CONTROL, color=GREY, **CONTROL_LINE)
    figure.legend(handles=list(axes.lines), loc="outside lower center", ncols=3, columnspacing=1.2)
    draw_lines(axes, table, "control", {name: {**styles[name], **CONTROL_LINE} for name in layers})
    distance_axes(axes)
    return figure


def _layer_claim(walks: pd.DataFrame, layer: int) -> Claim:
    rate = falls_at_the_rate(walks["slope"], layer)
    if layer > 1:
        rate = rate.unless_met(
            "The theorem is a bound whose constant grows with depth, so walks of one length cannot "
            "refute it."
        )
    exact = "These weights put every token at its limit from the start."
    return judged(
        f"In layer {layer}, the token at position k nears a limit that depends only on its word, "
        "at a distance that shrinks like 1/√k",
        mean_interval(walks["slope"]),
        rate,
        null=0,
        control=compared(CONTROL, walks["control"], walks["slope"], higher=False),
        unless=exact if walks["largest_distance"].max() < EXACT**2 else "",
    )


def context_rate(evidence: pd.DataFrame) -> Cases:
    """A case for each layer. Layer 1 is the claim itself, and so its case has no name."""
    cases = {}
    for layer, walks in cases_of(evidence, "layer"):
        name = "" if layer == "1" else f"layer {layer}"
        cases[name] = _layer_claim(walks, int(layer))
    return cases


CLAIMS = {"context-rate": context_rate}

"""Convergence needs no random walk

Appendix D drops the graph. If attention sends each word to the earlier occurrences of one fixed
word, and is spread over them, then on any input the token at position k should stay within a
constant over √k of a limit, its word's latent.

Each panel has an input that is no random walk: the list of words repeated, or words drawn with
frequencies that never settle. Tokens enter at a distance from their word's embedding that shrinks
like 1/√k, so the question is whether the layers keep that rate. Solid lines are root-mean-square
(RMS) distances to the latent, with 95% bands over random models, and the dashed line has the
predicted slope. The control, at layer 2, attends to the same word but only to its first occurrence.
"""

from collections.abc import Mapping, Sequence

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
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import Style, draw_lines, series_names, shared_legend
from attention_spectra.plots.theme import GREY, THEORY, panels, shades
from attention_spectra.synthetic.fixed_word import SEQUENCES
from attention_spectra.synthetic.traces import Trace, load_traces

CONTROL = "first-occurrence control"


def general_findings(traces: Mapping[str, Sequence[Trace]]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The figure's table and the evidence, from the traces of each input and of its control."""
    curves, evidence = [], []
    for name in SEQUENCES:
        runs, controls = traces[name], traces[f"{name}, control"]
        layers = runs[0].layers
        lines = [distance_curve(name, f"layer {layer}", runs, layer) for layer in layers]
        curves += [*lines, guide_below(lines[0]), distance_curve(name, CONTROL, controls, 2)]
        columns = {
            "input": name,
            "run": range(len(runs)),
            "slope_1": slopes(runs, 1),
            "slope_2": slopes(runs, 2),
            "control": slopes(controls, 2),
            "last_layer": layers[-1],
            "last_slope": slopes(runs, layers[-1]),
        }
        evidence.append(pd.DataFrame(columns))
    return pd.concat(curves), pd.concat(evidence)


def measure(sources: list[Source], _settings: Settings) -> Findings:
    names = [*SEQUENCES, *(f"{name}, control" for name in SEQUENCES)]
    return general_findings({name: load_traces(sources[0].record_folders, name) for name in names})


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, len(SEQUENCES), height=2.7)
    for axes, name in zip(grid, SEQUENCES, strict=True):
        *layers, _guide, _control = series_names(table, name)
        colours = zip(layers, shades(len(layers)), strict=True)
        styles: dict[str, Style] = {layer: {"color": colour} for layer, colour in colours}
        styles |= {GUIDE: THEORY, CONTROL: {"color": GREY, "linestyle": "-."}}
        draw_lines(axes, table, name, styles)
        distance_axes(axes)
        axes.set_title(name.capitalize())
    shared_legend(figure, grid)
    return figure


def _input_claim(runs: pd.DataFrame) -> Claim:
    depth, slope = runs["last_layer"].max(), f"{runs['last_slope'].mean():.2f}".replace("-", "−")
    return judged(
        "On input that is no random walk, two layers that send each word to one fixed word keep "
        "the token at position k within a constant over √k of its word's limit",
        mean_interval(runs["slope_2"]),
        falls_at_the_rate(runs["slope_1"], 1),
        falls_at_the_rate(runs["slope_2"], 2),
        null=0,
        control=compared(CONTROL, runs["control"], runs["slope_2"], higher=False),
        note=f"In layer {depth}, which is not judged, the slope is {slope}." if depth > 2 else "",
    )


def general_convergence(evidence: pd.DataFrame) -> Cases:
    return {name: _input_claim(runs) for name, runs in cases_of(evidence, "input")}


CLAIMS = {"general-convergence": general_convergence}

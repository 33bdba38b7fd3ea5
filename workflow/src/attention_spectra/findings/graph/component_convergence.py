"""Both limits, with the other parts of a transformer

Appendix E says that both theorems survive a map σ after attention, a residual connection and
several heads. A residual adds 1 to the gain of every graph frequency, the factor by which a layer
multiplies it. That should narrow the spectral gap: the share by which the gain of the first high
frequency falls short of that of the last low one.

One small model has σ the identity, and each other model changes one part. Left: in layer 2, the
root-mean-square (RMS) distance from the token at position k to its word's limit, the latent, and
below it each log–log slope. In the control, a token sees only itself and the token before it,
besides the first. Middle: the size of the high frequencies over that of the low ones, and below it
the factor per layer, with the theorem's bound. Right: layer 2's gain on the frequency with
eigenvalue λ, which is 1 for a constant and −1 for a checkerboard, and below it the gap. Small dots
are walks, and bands and bars are 95% intervals. Lines that nearly coincide hide one another.
"""

import math
from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from attention_spectra.core.arrays import Floats
from attention_spectra.findings.rates import (
    GUIDE,
    SLOWEST_SLOPE,
    distance_axes,
    distance_curve,
    falls_at_the_rate,
    guide_below,
    high_low_ratios,
    shrinks_within_the_bound,
    slopes,
    step_and_bound,
)
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import REPLICATES, curve, dotted
from attention_spectra.metrics.graph_claims import NO_HIGH_MODES
from attention_spectra.metrics.intervals import POSITIVE, mean_interval
from attention_spectra.metrics.verdicts import Cases, Claim, cases_of
from attention_spectra.plots.lines import (
    Style,
    draw_lines,
    draw_points,
    draw_replicates,
    layer_axis,
    log_y,
    shared_legend,
)
from attention_spectra.plots.theme import GREY, INK, NULL, PALETTE, THEORY, panels
from attention_spectra.synthetic.components import COMPONENTS, JUDGED_LAYER, PLAIN, RESIDUAL
from attention_spectra.synthetic.traces import Trace, load_traces

Traces = Mapping[str, Sequence[Trace]]
CONTROL, PREDICTED = "two-token control", "predicted, or bound"
COLOURS = dict(zip(COMPONENTS, PALETTE, strict=True))
PARTS = {
    PLAIN: "attention alone",
    "linear": "a linear map after attention",
    "normalise": "normalisation after attention",
    "feedforward": "a feed-forward map after attention",
    RESIDUAL: "a residual connection",
    "four heads": "four different heads",
}


def measured_gains(trace: Trace, modes: Spectrum) -> Floats:
    """The judged layer's least-squares gain at each distinct eigenvalue but the first."""
    assert trace.last_states is not None
    projector = modes.eigenvectors.T * np.sqrt(modes.degrees)
    before, after = projector @ trace.last_states[[JUDGED_LAYER - 1, JUDGED_LAYER]]
    return np.array(
        [(after[tie] * before[tie]).sum() / (before[tie] ** 2).sum() for tie in modes.ties[1:]]
    )


def _eigenvalues(modes: Spectrum) -> Floats:
    """The distinct eigenvalues, without the first."""
    return modes.eigenvalues[[tie[0] for tie in modes.ties[1:]]]


def predicted_gains(name: str, modes: Spectrum) -> Floats:
    """The gains that the attention weights and residual of the model `name` predict."""
    same, neighbour, *_ = COMPONENTS[name]["weights"]
    return np.asarray(same + COMPONENTS[name]["residual"] + neighbour * _eigenvalues(modes))


def spectral_gap(gains: Floats, modes: Spectrum) -> float:
    """The share by which the first high mode's gain falls short of the last low mode's."""
    first_high = sum(tie[0] < modes.high.start for tie in modes.ties[1:])
    if first_high == len(gains):
        return math.nan
    return float(1 - gains[first_high] / gains[first_high - 1])


def component_evidence(traces: Traces, modes: Spectrum) -> pd.DataFrame:
    """A row for each model and walk, with its rates along the context and along depth."""
    tables = []
    for name in COMPONENTS:
        walks = traces[name]
        steps = [
            step_and_bound(high_low_ratios(trace.last_states, modes), trace.bounds)
            for trace in walks
        ]
        table = pd.DataFrame(steps, columns=["step", "bound"]).assign(
            component=name,
            walk=range(len(walks)),
            high_modes=len(modes.eigenvalues[modes.high]),
            slope=slopes(walks, JUDGED_LAYER),
            control=slopes(traces[f"{name}, control"], JUDGED_LAYER),
        )
        if name in (PLAIN, RESIDUAL):
            table["gap"] = [spectral_gap(measured_gains(trace, modes), modes) for trace in walks]
            table["predicted_gap"] = spectral_gap(predicted_gains(name, modes), modes)
        tables.append(table)
    return pd.concat(tables)


def component_table(traces: Traces, modes: Spectrum, evidence: pd.DataFrame) -> pd.DataFrame:
    curves = []
    for place, (name, walks) in enumerate(cases_of(evidence, "component")):
        ratios = np.array([high_low_ratios(trace.last_states, modes) for trace in traces[name]])
        curves += [
            distance_curve("distance", name, traces[name], JUDGED_LAYER),
            curve("ratio", name, np.arange(ratios.shape[1]), ratios, POSITIVE),
            dotted("slope", name, [place], walks[["slope"]]),
            curve("slope", CONTROL, [place], walks[["control"]]),
            dotted("step", name, [place], walks[["step"]], POSITIVE),
            curve("step", PREDICTED, [place], walks[["bound"]], POSITIVE),
        ]
    for place, name in enumerate((PLAIN, RESIDUAL)):
        walks, eigenvalues = evidence[evidence["component"] == name], _eigenvalues(modes)
        gains = [measured_gains(trace, modes) for trace in traces[name]]
        curves += [
            curve("gain", name, eigenvalues, gains),
            curve("predicted gain", name, eigenvalues, predicted_gains(name, modes)),
            dotted("gap", name, [place], walks[["gap"]]),
            curve("gap", PREDICTED, [place], walks["predicted_gap"].iloc[:1]),
        ]
    control = distance_curve("distance", CONTROL, traces[f"{PLAIN}, control"], JUDGED_LAYER)
    return pd.concat([*curves, control, guide_below(curves[0])])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    names = [*COMPONENTS, *(f"{name}, control" for name in COMPONENTS)]
    traces = {name: load_traces(sources[0].record_folders, name) for name in names}
    modes = spectrum(sources[0].graph)
    evidence = component_evidence(traces, modes)
    return component_table(traces, modes, evidence), evidence


def _draw_estimates(axes: Axes, table: pd.DataFrame, panel: str) -> None:
    marks: dict[str, Style] = {
        **{name: {"color": colour} for name, colour in COLOURS.items()},
        CONTROL: {"color": GREY, "marker": "s"},
        PREDICTED: {"color": INK, "marker": "_", "markersize": 13, "label": PREDICTED},
    }
    for name, rows in cases_of(table[table["panel"] == panel], "series"):
        draw_points(axes, rows, **marks[name])
    for name, rows in cases_of(table[table["panel"] == panel + REPLICATES], "series"):
        draw_replicates(axes, rows.assign(x=rows["x"] + 0.15), COLOURS[name])


def _name_places(axes: Axes, names: Sequence[str], label: str) -> None:
    axes.set_xticks(range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set(xlim=(-0.5, len(names) - 0.5), ylabel=label)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 3, height=4.9)
    distance, ratio, gain, slope, step, gap = grid
    styles: dict[str, Style] = {name: {"color": colour} for name, colour in COLOURS.items()}
    styles |= {GUIDE: THEORY, CONTROL: {"color": GREY, "linestyle": "-."}}
    draw_lines(distance, table, "distance", styles)
    distance_axes(distance)
    distance.set_title("Along the context")
    draw_lines(ratio, table, "ratio", styles)
    log_y(ratio)
    if ratio.get_yscale() == "log":
        ratio.yaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_formatter=NullFormatter())
        ratio.yaxis.set_major_formatter("{x:g}")
    layer_axis(ratio)
    ratio.set(title="Along depth", ylabel="High/low frequency ratio")
    for _, rows in cases_of(table[table["panel"] == "predicted gain"], "series"):
        gain.plot(rows["x"], rows["y"], color=INK, linewidth=0.8, marker="_", zorder=3)
    gain.set(title="What a residual changes", xlabel="Eigenvalue λ", ylabel="Gain of layer 2")
    for axes, panel in ((gain, "gain"), (slope, "slope"), (step, "step"), (gap, "gap")):
        _draw_estimates(axes, table, panel)
    slope.axhline(SLOWEST_SLOPE, label="criterion", **NULL)
    step.axhline(1, **NULL)
    _name_places(slope, list(COMPONENTS), "Log–log slope")
    _name_places(step, list(COMPONENTS), "Factor per layer")
    _name_places(gap, [PLAIN, RESIDUAL], "Spectral gap")
    gap.update_datalim([(0, 0)])
    gap.autoscale_view()
    if table.loc[table["panel"] == "step", "y"].isna().all():
        for axes in (ratio, step, gap):
            note = fill(NO_HIGH_MODES, 20)
            axes.text(0.5, 0.75, note, transform=axes.transAxes, ha="center", color=GREY)
    shared_legend(figure, grid)
    return figure


def _both_limits(name: str, walks: pd.DataFrame) -> Claim:
    conditions = [falls_at_the_rate(walks["slope"], JUDGED_LAYER)]
    if walks["high_modes"].all():
        conditions += shrinks_within_the_bound(walks)
        step, bound = walks[["step", "bound"]].mean()
        note = f"The factor per layer is {step:.2f}, and its bound {bound:.2f}"
        note += ", so here the theorem itself promises no decay." if bound >= 1 else "."
    else:
        note = f"{NO_HIGH_MODES} Only the rate along the context is judged."
    return judged(
        f"With {PARTS[name]}, the token at position k nears its word's limit like 1/√k, and with "
        "depth the graph's high frequencies die out relative to its low ones",
        mean_interval(walks["slope"]),
        *conditions,
        null=0,
        control=compared(CONTROL, walks["control"], walks["slope"], higher=False),
        note=note,
    )


def _smaller_gap(plain: pd.DataFrame, residual: pd.DataFrame) -> Claim:
    gap, without = residual["gap"].to_numpy(), plain["gap"].to_numpy()
    predicted = residual["predicted_gap"].mean()
    ratio = "the ratio of the gap to the predicted one"
    return judged(
        "A residual connection narrows the lead that a layer gives low graph frequencies over high "
        "ones (the spectral gap), just as adding 1 to the attention on the same word would",
        mean_interval(gap),
        under(
            "the gap with a residual minus that without is below 0",
            gap - without,
            name="the gap with a residual minus that without",
        ),
        over("the gap is above 0.9 times the predicted one", gap / predicted, 0.9, name=ratio),
        under("the gap is below 1.1 times the predicted one", gap / predicted, 1.1, name=ratio),
        control=compared("model without a residual", without, gap, higher=False),
        note=f"The predicted gap is {predicted:.3g}.",
        unless="" if residual["high_modes"].all() else NO_HIGH_MODES,
    )


def components_converge(evidence: pd.DataFrame) -> Cases:
    walks = dict(cases_of(evidence, "component"))
    cases = {name: _both_limits(name, rows) for name, rows in walks.items()}
    return cases | {"spectral gap": _smaller_gap(walks[PLAIN], walks[RESIDUAL])}


CLAIMS = {"components-converge": components_converge}

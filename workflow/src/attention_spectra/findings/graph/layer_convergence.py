"""High graph frequencies die out with depth

Any arrangement of a graph's words is a sum of patterns: low frequencies, which change little from
a word to its neighbours, and high ones, which change fast. Theorem 2 says that as the walk and then
the depth grow without bound, the high frequencies vanish relative to the low ones, by at least a
known factor in each layer.

Each solid line is the size of the high frequencies over that of the low ones, in the states of each
word's last occurrence in a walk of n words, with 95% bands over walks. The latent is the limit of
an endless walk, and the dashed line the theorem's bound. A finite walk's sampling noise sets a
floor, drawn dotted, which the paper does not show. The control reads the shortest walks, and gives
the attention meant for a word's neighbours to the word itself.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.core.tsv import read_table
from attention_spectra.findings.rates import (
    high_low_ratios,
    shrinks_within_the_bound,
    step_and_bound,
)
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.criteria import compared, judged, under
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.graph_claims import NO_HIGH_MODES
from attention_spectra.metrics.intervals import POSITIVE, mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import Style, draw_lines, layer_axis, log_y, series_names
from attention_spectra.plots.theme import GREY, NULL, THEORY, WINE, panels, shades
from attention_spectra.synthetic.traces import Trace, load_traces

CONTROL = "no-neighbour control"


def _bounds(constants: pd.DataFrame) -> Floats:
    """The theorem's bound on each layer's factor, as (walk, layer), from `constants.tsv`."""
    return constants.pivot(index="walk", columns="layer", values="bound").to_numpy()


def layer_evidence(
    records: Sequence[Record], controls: Sequence[Trace], modes: Spectrum, constants: pd.DataFrame
) -> pd.DataFrame:
    """A row for each walk, with its factor per layer (`step`), the bound and the control's."""
    rows, high_modes = [], len(modes.eigenvalues[modes.high])
    runs = zip(records, controls, _bounds(constants), strict=True)
    for walk, (record, control, bounds) in enumerate(runs):
        ratios = high_low_ratios(record.last_states, modes)
        step, bound = step_and_bound(ratios, bounds)
        control_step, _ = step_and_bound(high_low_ratios(control.last_states, modes), bounds)
        rows.append((walk, high_modes, ratios.min(), step, bound, control_step))
    return pd.DataFrame(rows, columns=["walk", "high_modes", "floor", "step", "bound", "control"])


def layer_table(
    by_length: Mapping[int, Sequence[Record]],
    controls: Sequence[Trace],
    modes: Spectrum,
    constants: pd.DataFrame,
) -> pd.DataFrame:
    longest = by_length[max(by_length)]
    latent = np.array([high_low_ratios(record.latents, modes) for record in longest])
    layers, curves = np.arange(latent.shape[1]), []
    for length, records in sorted(by_length.items()):
        ratios = [high_low_ratios(record.last_states, modes) for record in records]
        curves.append(curve("ratio", f"n = {length:,}", layers, ratios, POSITIVE))
        curves.append(level("floor", f"n = {length:,}", layers, curves[-1]["y"].min()))
    bound = np.cumprod(np.column_stack([latent[:, 0], _bounds(constants)]), axis=1)
    control_ratios = [high_low_ratios(control.last_states, modes) for control in controls]
    return pd.concat(
        [
            *curves,
            curve("ratio", "latent, n → ∞", layers, latent, POSITIVE),
            curve("ratio", "bound", layers, bound, POSITIVE),
            curve("ratio", CONTROL, layers, control_ratios, POSITIVE),
        ]
    )


def further_tables(sources: list[Source], _settings: Settings) -> dict[str, pd.DataFrame]:
    return {"constants.tsv": read_table(sources[0].record_folders[0] / "constants.tsv")}


def measure(sources: list[Source], settings: Settings) -> Findings:
    runs, constants = sources[0].long_runs(), further_tables(sources, settings)["constants.tsv"]
    # The model's filter follows the stationary law, whichever weighting the alignment uses.
    modes = spectrum(sources[0].graph)
    controls = load_traces(sources[0].record_folders, "no neighbours")
    evidence = layer_evidence(runs[max(runs)], controls, modes, constants)
    return layer_table(runs, controls, modes, constants), evidence


def draw(table: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=2.8)
    *lengths, latent, bound, _control = series_names(table, "ratio")
    colours = dict(zip(lengths, shades(len(lengths)), strict=True))
    styles: dict[str, Style] = {name: {"color": colour} for name, colour in colours.items()}
    styles |= {latent: {"color": WINE}, bound: THEORY, CONTROL: {"color": GREY, "linestyle": "-."}}
    draw_lines(axes, table, "ratio", styles)
    for name, rows in table[table["panel"] == "floor"].groupby("series"):
        axes.plot(rows["x"], rows["y"], color=colours[str(name)], linestyle=":", linewidth=0.8)
    axes.plot([], [], label="floor for each $n$", **NULL)
    if not (table["y"] > 0).any():
        axes.text(0.5, 0.75, NO_HIGH_MODES, transform=axes.transAxes, ha="center", color=GREY)
    log_y(axes)
    layer_axis(axes)
    axes.set_ylabel("High/low frequency ratio")
    figure.legend(loc="outside lower center", ncols=3, columnspacing=0.8, handlelength=1.6)
    return figure


def layer_rate(walks: pd.DataFrame) -> Claim:
    return judged(
        "With depth, differences between neighbouring words (high graph frequencies) die out "
        "relative to the graph's overall shape (low ones)",
        mean_interval(walks["step"], POSITIVE),
        *shrinks_within_the_bound(walks),
        # In a finite walk the ratio falls a little even with no attention to neighbours.
        under(
            "that factor minus the control's is below 0",
            walks["step"] - walks["control"],
            name="the factor per layer minus the control's",
        ),
        null=1,
        control=compared(CONTROL, walks["control"], walks["step"], higher=False),
        unless="" if walks["high_modes"].all() else NO_HIGH_MODES,
    )


CLAIMS = {"layer-rate": layer_rate}

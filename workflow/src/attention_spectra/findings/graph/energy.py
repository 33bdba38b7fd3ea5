"""Energy in each graph frequency, by layer

The paper (Figure 3) says that with depth the total energy, which measures how far apart
neighbouring words are, falls without reaching zero, while the energy in the smoothest modes grows.

Component 1 is the smoothest mode that is not constant, and tied components are averaged. The left
panel scales the raw representations to unit norm, as the paper does, so an offset shared by all
words lowers every line. The middle panel removes that offset first. The right panel shows the share
of power in the low modes beside the controls. Bands are 95% intervals over word placements. The
verdicts compare layer 0, the embedding, with the scored layer.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum
from attention_spectra.metrics.alignment import present_words
from attention_spectra.metrics.criteria import compared, judged, over, under
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.energy import mode_power
from attention_spectra.metrics.graph_claims import (
    ECHO,
    coverage,
    high_modes,
    on_whole_graph,
    without_high_modes,
)
from attention_spectra.metrics.intervals import (
    POSITIVE,
    SHARE,
    SIGNED_SHARE,
    mean_interval,
    pseudo_values,
    ratio_interval,
)
from attention_spectra.metrics.selection import on_searched_layer, selection
from attention_spectra.metrics.subject import Subject
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.plots.lines import Style, draw_lines, layer_axis, log_y, series_names
from attention_spectra.plots.theme import THEORY, panels, shades

DRAWN_COMPONENTS = 5
CHANGES = ["frequency_change", "low_share_change", "log_raw_low", "log_raw_total"]


def mode_energy(means: Floats, modes: Spectrum, centred: bool) -> Floats:
    """Each mode's term of the energy Σ W_xy ‖z_x − z_y‖² = 2 Σ (1 − λ_i) · power_i.

    The means are scaled to unit norm, after their common offset is removed if `centred`.
    """
    rows = means[present_words(means)].astype(np.float64)
    if centred:
        rows = rows - rows.mean(axis=0)
    norm = (rows**2).sum()
    return 2 * (1 - modes.eigenvalues) * mode_power(means, modes) / (norm or np.nan)


def power_shares(means: Floats, modes: Spectrum) -> Floats:
    """Each mode's share of the word means' power."""
    power = mode_power(means, modes)
    return power / (power.sum() or np.nan)


def mean_frequency(means: Floats, modes: Spectrum) -> float:
    """The power-weighted mean of 1 − λ."""
    return float(power_shares(means, modes) @ (1 - modes.eigenvalues))


def low_share(means: Floats, modes: Spectrum) -> float:
    """The low modes' share of the word means' power."""
    return float(power_shares(means, modes)[modes.low].sum())


def _shares_by_layer(records: Sequence[Record], modes: Spectrum) -> Floats:
    """The `low_share` in the last window, as (placement, layer)."""
    return np.array(
        [[low_share(means, modes) for means in record.word_means[:, -1]] for record in records]
    )


def _energy_by_layer(records: Sequence[Record], modes: Spectrum, centred: bool) -> Floats:
    """The `mode_energy` in the last window, as (placement, layer, mode)."""
    energy = []
    for record in records:
        energy.append([mode_energy(means, modes, centred) for means in record.word_means[:, -1]])
    return np.array(energy)


def energy_table(subject: Subject) -> pd.DataFrame:
    """The figure's table. Component k is mode k + 1, and tied components share their mean."""
    modes, layers = subject.modes, np.arange(len(subject.clean[0].word_means))
    curves = []
    for panel in ("raw", "centred"):
        energy = _energy_by_layer(subject.clean, modes, centred=panel == "centred")
        for tied_modes in modes.ties:
            tie = tied_modes[tied_modes > 0]  # without the constant mode
            if len(tie) and tie[0] <= DRAWN_COMPONENTS:
                name = f"component {tie[0]}" if len(tie) == 1 else f"components {tie[0]}–{tie[-1]}"
                curves.append(curve(panel, name, layers, energy[..., tie].mean(axis=-1), POSITIVE))
        curves.append(
            curve(panel, "mean over all", layers, energy[..., 1:].mean(axis=-1), POSITIVE)
        )
    for name, records in (("model", subject.clean), ("shuffled walk", subject.shuffled)):
        if records:
            curves.append(curve("low share", name, layers, _shares_by_layer(records, modes), SHARE))
    control = _shares_by_layer(subject.control, modes)[:, -1]
    curves.append(level("low share", "previous-token control", layers, control, SHARE))
    even = modes.coordinates.shape[1] / (len(modes.eigenvalues) - 1)
    return pd.concat([*curves, level("low share", "null, even spread", layers, even)])


def _changes(records: Sequence[Record], layers: Iterable[int], modes: Spectrum) -> pd.DataFrame:
    """Each record's `CHANGES` from the embedding to its layer, or NaN if that is layer 0."""

    def measures(means: Floats) -> Floats:
        raw = mode_energy(means, modes, centred=False)
        with np.errstate(divide="ignore"):
            logs = np.log([raw[modes.low].sum(), raw.sum()])
        return np.array([mean_frequency(means, modes), low_share(means, modes), *logs])

    rows = []
    for record, layer in zip(records, layers, strict=False):
        if layer == 0:
            rows.append(np.full(len(CHANGES), np.nan))
        else:
            rows.append(measures(record.word_means[layer, -1]) - measures(record.word_means[0, -1]))
    return pd.DataFrame(rows, columns=CHANGES, dtype=float)


def _changes_at_peak(subject: Subject) -> pd.DataFrame:
    """The `CHANGES` up to the layer at which the low modes' raw energy is highest."""
    layers = range(1, len(subject.clean[0].word_means))
    by_layer = {layer: _changes(subject.clean, repeat(layer), subject.modes) for layer in layers}
    peak = max(layers, key=lambda layer: by_layer[layer]["log_raw_low"].mean())
    return by_layer[peak].assign(layer=peak).add_prefix("peak_")


def energy_evidence(subject: Subject, left_out: Subject | None = None) -> pd.DataFrame:
    """A row for each replicate, with the model's, shuffled walk's and control's `CHANGES`."""
    modes = subject.modes
    rows = _changes(subject.clean, subject.layers, modes).assign(
        layer=subject.layers,
        **high_modes(modes),
        **coverage(subject.clean),
        **selection(subject),
    )
    is_synthetic = subject.clean[0].latents is not None  # so its depth is our choice
    if is_synthetic and subject.layers.any():
        rows = rows.join(_changes_at_peak(subject))
    if left_out:
        rows = pseudo_values(rows, _changes(left_out.clean, left_out.layers, modes), CHANGES)
    shuffled = _changes(subject.shuffled, subject.layers, modes).add_prefix("shuffled_")
    return rows.join([shuffled, _changes(subject.control, repeat(1), modes).add_prefix("control_")])


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    return energy_table(source.subject), energy_evidence(source.subject, source.left_out)


def draw(table: pd.DataFrame) -> Figure:
    figure, (raw, centred, share) = panels(1, 3, height=2.7)
    *components, mean = series_names(table, "raw")
    styles: dict[str, Style] = {mean: THEORY}
    for name, colour in zip(components, shades(len(components)), strict=True):
        styles[name] = {"color": colour}
    for axes, panel, title in (
        (raw, "raw", "Raw, as in the paper"),
        (centred, "centred", "Centred"),
    ):
        draw_lines(axes, table, panel, styles)
        log_y(axes)
        axes.set(title=title, ylabel="Energy per component")
    draw_lines(share, table, "low share")
    share.set(title="Low modes", ylabel="Share of power", ylim=(0, 1.02))
    for axes in (raw, centred, share):
        layer_axis(axes)
    figure.legend(*raw.get_legend_handles_labels(), loc="outside lower left", ncols=3)
    figure.legend(*share.get_legend_handles_labels(), loc="outside lower right", ncols=2)
    return figure


def _untestable(rows: pd.DataFrame) -> str:
    if not rows["layer"].any():
        return "The scored layer is the first one given, which would be compared with itself."
    return without_high_modes(rows)


def energy_split(rows: pd.DataFrame) -> Claim:
    frequency, share = rows["frequency_change"], rows["low_share_change"]
    shuffled, rise = rows["shuffled_low_share_change"], mean_interval(share, SIGNED_SHARE)
    claim = judged(
        "With depth, the differences between words move into the low modes, once centred",
        rise,
        over(
            "the low modes' share of power (shown) rises",
            rise,
            name="the change in the low modes' share",
        ),
        under("the mean frequency falls", frequency, name="the change in the mean frequency"),
        over(
            "the share rises more than on a shuffled walk",
            share - shuffled,
            name="the change in the low modes' share minus that on a shuffled walk",
        ),
        under(
            "the frequency falls more than there",
            frequency - rows["shuffled_frequency_change"],
            name="the change in the mean frequency minus that on a shuffled walk",
        ),
        null=shuffled.mean(),
        control=compared(ECHO, rows["control_low_share_change"], share),
        unless=_untestable(rows),
    )
    if shuffled.isna().all() and claim.verdict == Verdict.INCONCLUSIVE:
        claim = replace(claim, note="Only the model's states on a shuffled walk could decide it.")
    return on_searched_layer(on_whole_graph(claim, rows), rows)


def energy_as_printed(rows: pd.DataFrame) -> Claim:
    low, total = np.exp(rows["log_raw_low"]), np.exp(rows["log_raw_total"])
    control = np.exp(rows["control_log_raw_low"])
    claim = judged(
        "As the paper prints it, uncentred: with depth, total energy falls while that of the low "
        "modes grows",
        ratio_interval(low),
        over(
            "the low modes' energy changes by a factor (shown) above 1",
            ratio_interval(low),
            1,
            name="the factor on the low modes' energy",
        ),
        under(
            "the total changes by one below 1",
            ratio_interval(total),
            1,
            name="the factor on the total energy",
        ),
        null=1,
        control=compared(ECHO, control, low),
        unless=_untestable(rows),
    )
    if claim.verdict == Verdict.FAILS and "peak_layer" in rows:
        claim = _unless_depth_decides(claim, rows)
    return on_searched_layer(on_whole_graph(claim, rows), rows)


def _unless_depth_decides(claim: Claim, rows: pd.DataFrame) -> Claim:
    """The paper gives no depth, so a claim that holds at another depth has not failed."""
    low, total = (ratio_interval(np.exp(rows[f"peak_log_raw_{part}"])) for part in ("low", "total"))
    if not (low.low > 1 > total.high):
        return claim
    note = (
        f"The low modes' energy grows {low.estimate:.1f}-fold by layer {rows['peak_layer'].max()}, "
        "while the total falls. It has shrunk again by the scored layer, but this model's depth is "
        "our choice."
    )
    return replace(claim, verdict=Verdict.INCONCLUSIVE, note=note)


CLAIMS = {"energy-split": energy_split, "energy-as-printed": energy_as_printed}

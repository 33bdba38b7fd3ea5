"""Each block as a filter on the graph

If attention acts as the paper assumes, it raises smooth modes against rough ones. How much follows
from each head's shares on the same word and on neighbours, and from its value and output maps.

A gain is the logarithm of a mode's amplitude after a block's attention over that before it, less
the mean over modes; λ is the mode's eigenvalue. The prediction has no fitted number. The tilt is
positive where a block favours smooth modes. Bands are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats, Ints
from attention_spectra.core.record import BLOCK_STATES, Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.graphs.spectra import Spectrum, spectrum
from attention_spectra.metrics.criteria import Control, compared, judged, over, under
from attention_spectra.metrics.curves import curve
from attention_spectra.metrics.energy import mode_power
from attention_spectra.metrics.graph_claims import (
    CORRELATION_MARGIN,
    coverage,
    high_modes,
    on_whole_graph,
    without_high_modes,
)
from attention_spectra.metrics.intervals import SIGNED_SHARE, mean_interval
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import Style, draw_lines, layer_axis, shared_legend
from attention_spectra.plots.theme import NULL, THEORY, UNMEASURED, panels

NEEDS = ("attention", "budget")
CONDITIONS = ["clean", "shuffled"]
# The series that are drawn as heat maps.
TITLES = {"model": "Measured", "predicted": "Predicted by the paper's attention"}
# The measured strength must be between these multiples of the predicted.
MIN_STRENGTH, MAX_STRENGTH = 0.5, 2


def frequencies(modes: Spectrum) -> Floats:
    """Return the graph's distinct eigenvalues, without that of the constant mode."""
    return np.array([modes.eigenvalues[tie].mean() for tie in modes.ties[1:]]).round(9)


def _centred(values: Floats) -> Floats:
    """Subtract the mean along the last axis."""
    return np.asarray(values - values.mean(axis=-1, keepdims=True))


def _block_power(record: Record, modes: Spectrum) -> Floats:
    """Return each mode's power in each of a block's `BLOCK_STATES`, as (block, state, mode)."""
    if record.block_power is not None:
        return record.block_power
    # Records of release 0.1 have only the states between blocks, and no prediction.
    power = np.array([mode_power(means, modes) for means in record.word_means[:, -1]])
    before, after = power[:-1], power[1:]
    return np.stack([before, after, after, np.full_like(after, np.nan)], axis=1)


def log_gains(records: list[Record], modes: Spectrum, state: str) -> Floats:
    """Return the log gain in amplitude from each block's input to one of its `BLOCK_STATES`.

    The shape is (placement, block, frequency). The mean over frequencies is subtracted, because a
    block that rescales all modes alike filters nothing.
    """
    by_mode = np.array([_block_power(record, modes) for record in records], dtype=float)
    power = np.stack([by_mode[..., tie].sum(axis=-1) for tie in modes.ties[1:]], axis=-1)
    before, after = power[:, :, 0], power[:, :, BLOCK_STATES.index(state)]
    return _centred(np.log(after / before) / 2)


def _tilts(gains: Floats, eigenvalues: Floats) -> Floats:
    """Return the least-squares slope of gains in the eigenvalue, along their last axis."""
    deviations = _centred(eigenvalues)
    return gains @ (deviations / ((deviations**2).sum() or 1))


def _correlation(first: Floats, second: Floats) -> float:
    """Return the correlation of two centred arrays, or NaN if either is zero."""
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float((first * second).sum() / scale) if scale else np.nan


def _agreement(measured: Floats, predicted: Floats, eigenvalues: Floats) -> pd.DataFrame:
    """Compare measured with predicted (placement, block, frequency) gains, a row a placement."""
    rows = []
    for gains, predicted_gains in zip(measured, predicted, strict=True):
        tilts, predicted_tilts = _tilts(gains, eigenvalues), _tilts(predicted_gains, eigenvalues)
        rows.append(
            {
                "correlation": _correlation(gains, predicted_gains),
                "layer_correlation": _correlation(_centred(tilts), _centred(predicted_tilts)),
                "strength": tilts.sum() / (predicted_tilts.sum() or np.nan),
            }
        )
    return pd.DataFrame(rows)


def _heat_map_rows(series: str, gains: Floats, layers: Ints, eigenvalues: Floats) -> pd.DataFrame:
    """Return a row for each layer and eigenvalue, with the mean gain over placements."""
    layer, eigenvalue = np.meshgrid(layers, eigenvalues, indexing="ij")
    cells = {
        "layer": layer.ravel(),
        "eigenvalue": eigenvalue.ravel(),
        "gain": gains.mean(axis=0).ravel(),
    }
    return pd.DataFrame({"panel": "map", "series": series, **cells})


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate the gains. The evidence is how well they agree with the prediction."""
    (source,) = sources
    subject, modes = source.subject, spectrum(source.graph)
    all_blocks = {
        "model": log_gains(subject.clean, modes, "after attention"),
        "predicted": log_gains(subject.clean, modes, "predicted after attention"),
        "shuffled walk": log_gains(subject.shuffled, modes, "after attention"),
    }
    has_prediction = subject.clean[0].block_power is not None
    # In a hybrid model, only some blocks have attention.
    blocks = (
        subject.clean[0].budgeted if has_prediction else np.arange(all_blocks["model"].shape[1])
    )
    by_series = {series: gains[:, blocks] for series, gains in all_blocks.items()}
    eigenvalues, layers = frequencies(modes), blocks + 1

    tables = []
    for series, gains in by_series.items():
        tables.append(curve("by frequency", series, eigenvalues, gains.mean(axis=1)))
        tables.append(curve("by layer", series, layers, _tilts(gains, eigenvalues)))
        if series in TITLES:
            tables.append(_heat_map_rows(series, gains, layers, eigenvalues))

    model = _agreement(by_series["model"], by_series["predicted"], eigenvalues)
    shuffled = _agreement(by_series["shuffled walk"], by_series["predicted"], eigenvalues)
    evidence = model.join(shuffled.add_prefix("shuffled_"))
    return pd.concat(tables), evidence.assign(
        **coverage(subject.clean), **high_modes(modes), predicted=has_prediction
    )


def _draw_heat_map(axes: Axes, cells: pd.DataFrame, title: str, limit: float) -> QuadMesh:
    """Draw the gain by layer and eigenvalue, with colours from −`limit` to `limit`."""
    gains = cells.pivot(index="eigenvalue", columns="layer", values="gain")
    # A block without attention becomes an empty column.
    gains = gains.reindex(columns=range(1, int(gains.columns.max()) + 1))
    rows = np.arange(len(gains))
    mesh = axes.pcolormesh(gains.columns, rows, gains, cmap="PuOr_r", vmin=-limit, vmax=limit)
    ticks = rows[:: -max(1, len(rows) // 6)]  # from the top, so the smoothest mode has one
    axes.set_yticks(ticks, [f"{gains.index[row]:z.2f}".replace("-", "−") for row in ticks])
    axes.set(title=title, ylabel="Eigenvalue λ (evenly spaced)", facecolor=UNMEASURED)
    layer_axis(axes)
    return mesh


def draw(table: pd.DataFrame) -> Figure:
    figure, (*maps, by_frequency, by_layer) = panels(2, 2, height=4.9)
    cells = table[table["panel"] == "map"]
    limit = cells["gain"].abs().max()
    for axes, (series, title) in zip(maps, TITLES.items(), strict=True):
        mesh = _draw_heat_map(axes, cells[cells["series"] == series], title, limit)
    figure.colorbar(mesh, ax=maps, label="Relative log gain", pad=0.02)
    styles: dict[str, Style] = {"predicted": THEORY}
    draw_lines(by_frequency, table, "by frequency", styles, marker="o", markersize=2.5)
    draw_lines(by_layer, table, "by layer", styles)
    by_frequency.set(
        xlabel="Eigenvalue λ (smooth modes on the right)", ylabel="Relative log gain per block"
    )
    by_frequency.locator_params(axis="x", nbins=5)
    layer_axis(by_layer)
    by_layer.set_ylabel("Tilt: slope of log gain in λ")
    for axes in (by_frequency, by_layer):
        axes.axhline(0, label="null, no filter", **NULL)
    shared_legend(figure, [by_layer])
    return figure


def _untestable(rows: pd.DataFrame) -> str:
    """Return why this finding's claims do not apply, or "" if they do."""
    if not rows["predicted"].all():
        return "These records lack the prediction: set `probe.adopt` to false to measure it."
    return without_high_modes(rows)


def _judge_correlation(
    rows: pd.DataFrame, column: str, statement: str, quantity: str, unless: str = ""
) -> Claim:
    """Judge whether the correlation in `column` is positive, and above the shuffled walk's."""
    model, shuffled = rows[column], rows[f"shuffled_{column}"]
    name = f"the correlation of measured with predicted {quantity}"
    claim = judged(
        statement,
        mean_interval(model, SIGNED_SHARE),
        over(f"{name} is above 0", model, margin=CORRELATION_MARGIN, name=name),
        over(
            "it is above the shuffled walk's",
            model - shuffled,
            margin=CORRELATION_MARGIN,
            name="the lead over the shuffled walk",
        ),
        null=shuffled.mean(),
        control=compared("shuffled walk", shuffled, model),
        unless=_untestable(rows) or unless,
    )
    return on_whole_graph(claim, rows)


def filter_response(rows: pd.DataFrame) -> Claim:
    """Judge whether the gains follow the prediction, over all blocks and frequencies."""
    statement = "The paper's attention predicts which modes each block's attention raises"
    return _judge_correlation(rows, "correlation", statement, "gain")


def filter_strength(rows: pd.DataFrame) -> Claim:
    """Judge whether the blocks' total tilt is within a factor of two of the prediction."""
    strength, shuffled = mean_interval(rows["strength"]), rows["shuffled_strength"].mean()
    control_note = ""
    if MIN_STRENGTH < shuffled < MAX_STRENGTH:
        control_note = "The shuffled walk is within those bounds."
    name = "the measured tilt over the predicted"
    claim = judged(
        "Attention filters about as strongly as the paper's would, with the same values",
        strength,
        over(f"{name}, summed over blocks, is above 1/2", strength, MIN_STRENGTH, name=name),
        under("that ratio is below 2", strength, MAX_STRENGTH, name=name),
        null=shuffled,
        control=Control(shuffled, control_note),
        unless=_untestable(rows),
    )
    return on_whole_graph(claim, rows)


def filter_by_layer(rows: pd.DataFrame) -> Claim:
    """Judge whether the tilt rises and falls from block to block as predicted."""
    statement = "The blocks that filter most are those where the paper's attention would"
    too_few = ""
    if rows["layer_correlation"].isna().all():
        too_few = "It takes two blocks with attention."
    return _judge_correlation(rows, "layer_correlation", statement, "tilt over blocks", too_few)


CLAIMS = {
    "filter-response": filter_response,
    "filter-strength": filter_strength,
    "filter-by-layer": filter_by_layer,
}

"""Each block as a filter on the graph

If attention acts as the paper assumes, it raises smooth modes against rough ones. How much follows
from each head's shares on the same word and on neighbours, and from its value and output maps.

A gain is the logarithm of a mode's amplitude after a block's attention over that before it, less
the mean over modes; λ is the mode's eigenvalue. The prediction has no fitted number. The tilt is
positive where a block favours smooth modes. Bands are 95% intervals over word placements.
"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.arrays import Floats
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
from attention_spectra.metrics.intervals import (
    SIGNED_SHARE,
    mean_interval,
)
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.lines import Style, draw_lines, layer_axis, shared_legend
from attention_spectra.plots.theme import NULL, THEORY, UNMEASURED, panels

NEEDS = ("attention", "budget")
TITLES = {"model": "Measured", "predicted": "Predicted by the paper's attention"}


def frequencies(modes: Spectrum) -> Floats:
    """One eigenvalue for each tie, less the constant mode."""
    return np.array([modes.eigenvalues[tie].mean() for tie in modes.ties[1:]]).round(9)


def _relative(log_gains: Floats) -> Floats:
    """A block may rescale all modes alike, which filters nothing."""
    return np.asarray(log_gains - log_gains.mean(axis=-1, keepdims=True))


def _block_power(record: Record, modes: Spectrum) -> Floats:
    """Records of commit 5dbe2f3 have whole blocks' effects only, and no prediction."""
    if record.block_power is not None:
        return record.block_power
    power = np.array([mode_power(z, modes) for z in record.word_means[:, -1]])
    return np.stack([power[:-1], power[1:], power[1:], np.nan * power[1:]], axis=1)


def log_gains(records: list[Record], modes: Spectrum, state: str) -> Floats:
    """Relative, from before each block to one of its states: (placement, block, frequency)."""
    power = np.array([_block_power(record, modes) for record in records], dtype=float)
    tied = np.stack([power[..., tie].sum(axis=-1) for tie in modes.ties[1:]], axis=-1)
    return _relative(np.log(tied[:, :, BLOCK_STATES.index(state)] / tied[:, :, 0]) / 2)


def _correlation(first: Floats, second: Floats) -> float:
    scale = np.linalg.norm(first) * np.linalg.norm(second)
    return float((first * second).sum() / scale) if scale else np.nan


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    subject, modes = source.subject, spectrum(source.graph)
    gains = {
        "model": log_gains(subject.clean, modes, "after attention"),
        "predicted": log_gains(subject.clean, modes, "predicted after attention"),
        "shuffled walk": log_gains(subject.shuffled, modes, "after attention"),
    }
    first, every = subject.clean[0], np.arange(gains["model"].shape[1])
    blocks = every if first.block_power is None else first.budgeted
    gains = {series: gain[:, blocks] for series, gain in gains.items()}
    eigenvalues, layers = frequencies(modes), blocks + 1
    tilt = _relative(eigenvalues) / ((_relative(eigenvalues) ** 2).sum() or 1)
    layer, eigenvalue = (grid.ravel() for grid in np.meshgrid(layers, eigenvalues, indexing="ij"))
    tables = []
    for series, gain in gains.items():
        tables += [
            curve("by frequency", series, eigenvalues, gain.mean(axis=1)),
            curve("by layer", series, layers, gain @ tilt),
        ]
        if series != "shuffled walk":
            cells = {"layer": layer, "eigenvalue": eigenvalue, "gain": gain.mean(axis=0).ravel()}
            tables.append(pd.DataFrame({"panel": "map", "series": series, **cells}))
    evidence = {}
    for prefix, series in (("", "model"), ("shuffled_", "shuffled walk")):
        pairs = list(zip(gains[series], gains["predicted"], strict=True))
        evidence[f"{prefix}correlation"] = [_correlation(*pair) for pair in pairs]
        evidence[f"{prefix}layer_correlation"] = [
            _correlation(_relative(own @ tilt), _relative(theory @ tilt)) for own, theory in pairs
        ]
        evidence[f"{prefix}strength"] = [
            (own @ tilt).sum() / ((theory @ tilt).sum() or np.nan) for own, theory in pairs
        ]
    return pd.concat(tables), pd.DataFrame(
        evidence | coverage(subject.clean) | high_modes(modes)
    ).assign(predicted=subject.clean[0].block_power is not None)


def draw(table: pd.DataFrame) -> Figure:
    figure, (*maps, by_frequency, by_layer) = panels(2, 2, height=4.9)
    cells = table[table["panel"] == "map"]
    reach = cells["gain"].abs().max()
    for axes, (series, title) in zip(maps, TITLES.items(), strict=True):
        gains = cells[cells["series"] == series].pivot(
            index="eigenvalue", columns="layer", values="gain"
        )
        gains = gains.reindex(columns=range(1, int(gains.columns.max()) + 1))  # a hybrid has gaps
        rows = np.arange(len(gains))
        image = axes.pcolormesh(gains.columns, rows, gains, cmap="PuOr_r", vmin=-reach, vmax=reach)
        shown = rows[:: -max(1, len(rows) // 6)]
        axes.set_yticks(shown, [f"{gains.index[row] + 0:.2f}".replace("-", "−") for row in shown])
        axes.set(title=title, ylabel="Eigenvalue λ (evenly spaced)", facecolor=UNMEASURED)
        layer_axis(axes)
    figure.colorbar(image, ax=maps, label="Relative log gain", pad=0.02)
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
    lacking = "These records lack the prediction: set `probe.adopt` to false to measure it."
    return without_high_modes(rows) if rows["predicted"].all() else lacking


def _predicted_gain(
    rows: pd.DataFrame, column: str, statement: str, what: str, unless: str = ""
) -> Claim:
    own, shuffled = rows[column], rows[f"shuffled_{column}"]
    positive = f"the correlation of measured with predicted {what} is above 0"
    claim = judged(
        statement,
        mean_interval(own, SIGNED_SHARE),
        over(positive, own, margin=CORRELATION_MARGIN),
        over("it is above the shuffled walk's", own - shuffled, margin=CORRELATION_MARGIN),
        null=shuffled.mean(),
        control=compared("shuffled walk", shuffled, own),
        unless=_untestable(rows) or unless,
    )
    return on_whole_graph(claim, rows)


def filter_response(rows: pd.DataFrame) -> Claim:
    statement = "The paper's attention predicts which modes each block's attention raises"
    return _predicted_gain(rows, "correlation", statement, "gain")


def filter_strength(rows: pd.DataFrame) -> Claim:
    strength, shuffled = mean_interval(rows["strength"]), rows["shuffled_strength"].mean()
    claim = judged(
        "Attention filters about as strongly as the paper's would, with the same values",
        strength,
        over(
            "the measured tilt over the predicted, summed over blocks, is above 1/2", strength, 0.5
        ),
        under("that ratio is below 2", strength, 2),
        null=shuffled,
        control=Control(
            shuffled, "The shuffled walk is within those bounds." * bool(0.5 < shuffled < 2)
        ),
        unless=_untestable(rows),
    )
    return on_whole_graph(claim, rows)


def filter_by_layer(rows: pd.DataFrame) -> Claim:
    statement = "The blocks that filter most are those where the paper's attention would"
    lone = "It takes two blocks with attention." * bool(rows["layer_correlation"].isna().all())
    return _predicted_gain(rows, "layer_correlation", statement, "tilt over blocks", lone)


CLAIMS = {
    "filter-response": filter_response,
    "filter-strength": filter_strength,
    "filter-by-layer": filter_by_layer,
}

"""Do larger models do better?

The paper's model has eight billion parameters. Do geometry, accuracy and denoising improve with
size among the models that were run?

Models are compared at the shortest context that any of them read; a model that read further has its
alignment interpolated between the two nearest windows. The nulls are the 99th percentile of
permuted words, an even guess among the graph's words, and as many errors as the input has. Bars are
95% intervals over word placements, and small dots are the placements. The verdicts take each model
as one replicate. Models of different families differ in more than size.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullLocator
from scipy.special import stdtrit

from attention_spectra.core.arrays import Floats
from attention_spectra.core.record import Record
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import Control, judged, over, under
from attention_spectra.metrics.curves import REPLICATES, dotted, level
from attention_spectra.metrics.intervals import (
    ANY,
    SHARE,
    Interval,
)
from attention_spectra.metrics.predictions import (
    chance_accuracy,
    denoising_evidence,
    window_accuracy,
)
from attention_spectra.metrics.verdicts import Cases
from attention_spectra.plots.lines import draw_points, draw_replicates, point_style, shared_legend
from attention_spectra.plots.theme import NULL, literal, panels

MEASURES = ("alignment", "accuracy", "excess_errors")
RANGES = {"alignment": SHARE, "accuracy": SHARE, "excess_errors": ANY}
FEWEST_MODELS = 4
LABELS = {
    "alignment": "Alignment",
    "accuracy": "Probability on neighbours",
    "excess_errors": "Model errors minus input errors",
}


def _beginning(record: Record, length: int) -> Record:
    return replace(
        record,
        walks=record.walks[:, :length],
        predictions=record.measured("predictions")[:, :length],
    )


def _outcomes(source: Source, start: int, stop: int) -> pd.DataFrame:
    """Predictions are kept for every position, and means only for windows, between which
    alignment is interpolated in log context.
    """
    subject = source.subject
    stops = subject.clean[0].windows[:, 1]
    by_window = [
        source.alignments(subject.scored_means(subject.clean, w)) for w in range(len(stops))
    ]
    noisy = source.records("noisy"), source.controls("noisy")
    errors = denoising_evidence(source.graph, *([_beginning(r, stop) for r in rs] for rs in noisy))
    window = int(np.abs(np.log(stops / stop)).argmin())
    probability = np.array([record.measured("neighbour_probability") for record in subject.clean])
    return pd.DataFrame(
        {
            "model": source.model,
            "parameters": source.parameters,
            "placement": range(len(subject.clean)),
            "context": stop,
            "alignment": [
                np.interp(np.log(stop), np.log(stops), own) for own in np.transpose(by_window)
            ],
            "accuracy": probability[..., start:stop].mean(axis=(1, 2)),
            "control_alignment": source.alignments(subject.scored_means(subject.shuffled, window)),
            "control_accuracy": [window_accuracy(record)[window] for record in subject.shuffled],
            "control_excess_errors": errors["bigram_errors"] - errors["input_errors"],
            "excess_errors": errors["model_errors"] - errors["input_errors"],
        }
    )


def measure(sources: list[Source], _settings: Settings) -> Findings:
    shortest = min(sources, key=lambda source: source.subject.clean[0].walks.shape[1])
    start, stop = shortest.subject.clean[0].windows[-1]
    outcomes = [_outcomes(s, start, stop) for s in sorted(sources, key=lambda s: s.parameters)]
    curves = [
        dotted(name, own["model"][0], own["parameters"][:1], own[[name]], RANGES[name]).assign(
            context=stop
        )
        for own in outcomes
        for name in MEASURES
    ]
    sizes = [source.parameters for source in sources]
    null_99 = shortest.null(shortest.subject.scored_means(shortest.subject.clean))[1]
    nulls = (null_99, chance_accuracy(shortest.graph), 0)
    curves += [level(name, "null", sizes, null) for name, null in zip(MEASURES, nulls, strict=True)]
    return pd.concat(curves), pd.concat(outcomes)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.6)
    millions = table.assign(x=table["x"] / 1e6)
    smallest, largest = millions["x"].min(), millions["x"].max()
    steps = (1, 1.5, 2, 3, 5, 7) if largest < 5 * smallest else (1, 3)
    for axes, (panel, label) in zip(grid, LABELS.items(), strict=True):
        rows = millions[millions["panel"] == panel]
        models = rows[rows["context"].notna()]
        for index, (model, own) in enumerate(models.groupby("series", sort=False)):
            draw_points(axes, own, label=literal(str(model)), **point_style(index))
            dots = millions[
                (millions["panel"] == panel + REPLICATES) & (millions["series"] == model)
            ]
            draw_replicates(axes, dots, point_style(index)["color"])
        axes.axhline(rows.loc[rows["context"].isna(), "y"].mean(), label="null", **NULL)
        axes.set(
            xscale="log",
            xlim=(smallest / 1.4, largest * 1.4),
            title=f"After {table['context'].max():.0f} words",
        )
        axes.set(xlabel="Parameters (millions)", ylabel=label)
        axes.xaxis.set(
            major_locator=LogLocator(subs=steps),
            major_formatter="{x:g}",
            minor_locator=NullLocator(),
        )
    for axes in grid[:2]:
        axes.set_ylim(0, 1.02)
    shared_legend(figure, grid[:1], columns=6)
    return figure


def slope_interval(x: Floats, y: Floats) -> Interval:
    """Student's interval for a least-squares slope. Its points are each pair's pull on it."""
    if not (spread := ((x := x - x.mean()) ** 2).sum()):
        return Interval(np.nan)
    slope = float(x @ y / spread)
    residuals = y - y.mean() - slope * x
    points = tuple((slope + len(x) * x * residuals / spread).tolist())
    if len(x) < FEWEST_MODELS:
        return Interval(slope, points=points)
    reach = stdtrit(len(x) - 2, 0.975) * np.sqrt(residuals @ residuals / (len(x) - 2) / spread)
    return Interval(slope, slope - reach, slope + reach, points)


def model_scaling(table: pd.DataFrame) -> Cases:
    """The claim is about models, so more placements of the same few cannot establish it."""
    models, cases = table.groupby("model").mean(), {}
    sizes = np.log2(models["parameters"].to_numpy())
    few = len(models) < FEWEST_MODELS or models["parameters"].nunique() < 2
    for name, side, word in (
        ("alignment", over, "above"),
        ("accuracy", over, "above"),
        ("excess_errors", under, "below"),
    ):
        slope, control = (
            slope_interval(sizes, models[k].to_numpy()) for k in (name, f"control_{name}")
        )
        cases[name.replace("_", " ")] = judged(
            "Larger models do better",
            slope,
            side(f"the change per doubling of parameters is {word} 0", slope),
            null=0,
            control=Control(control.estimate),
            unless=few * f"A trend takes {FEWEST_MODELS} models, as config/models.yaml has.",
        )
    return cases


CLAIMS = {"model-scaling": model_scaling}

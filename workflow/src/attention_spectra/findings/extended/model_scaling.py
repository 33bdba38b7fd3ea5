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
from attention_spectra.metrics.intervals import ANY, SHARE, Interval
from attention_spectra.metrics.predictions import (
    chance_accuracy,
    denoising_evidence,
    window_accuracy,
)
from attention_spectra.metrics.verdicts import Cases, Claim
from attention_spectra.plots.lines import (
    NULL_OR_PERCENTILE,
    draw_points,
    draw_replicates,
    point_style,
    shared_legend,
)
from attention_spectra.plots.theme import NULL, literal, panels

CONDITIONS = ["clean", "noisy", "shuffled"]
MIN_MODELS = 4  # for a trend
TOO_FEW = f"A trend takes {MIN_MODELS} models, as config/models.yaml has."
# The three measures, each of which has a panel.
LABELS = {
    "alignment": "Alignment",
    "accuracy": "Probability on neighbours",
    "excess_errors": "Model errors minus input errors",
}
RANGES = {"alignment": SHARE, "accuracy": SHARE, "excess_errors": ANY}


def _first_words(records: list[Record], length: int) -> list[Record]:
    """Cut the records' walks and predictions to this length."""
    return [
        replace(
            record,
            walks=record.walks[:, :length],
            predictions=record.measured("predictions")[:, :length],
        )
        for record in records
    ]


def _model_evidence(source: Source, start: int, stop: int) -> pd.DataFrame:
    """Return one model's measures and their controls after `stop` words, a row a placement.

    Accuracy is the mean from position `start` on. Word means are stored only for windows, so
    alignment is interpolated between the windows' ends, in log context.
    """
    subject = source.subject
    contexts = subject.clean[0].windows[:, 1]
    alignment = [
        np.interp(np.log(stop), np.log(contexts), by_window)
        for by_window in subject.context_alignments(subject.clean)
    ]
    own_word_alignment = np.full(len(subject.clean), np.nan)
    if subject.has_own_words:
        own_word_alignment = np.array(
            [
                np.interp(np.log(stop), np.log(contexts), by_window)
                for by_window in subject.context_alignments(subject.clean, "own_means")
            ]
        )
    probability = np.array([record.measured("neighbour_probability") for record in subject.clean])
    errors = denoising_evidence(
        source.graph,
        _first_words(source.records("noisy"), stop),
        _first_words(source.controls("noisy"), stop),
    )
    nearest_window = int(np.abs(np.log(contexts / stop)).argmin())
    shuffled_means = subject.scored_means(subject.shuffled, nearest_window)
    shuffled_accuracy = [window_accuracy(record)[nearest_window] for record in subject.shuffled]
    return pd.DataFrame(
        {
            "model": source.model,
            "parameters": source.parameters,
            "placement": range(len(subject.clean)),
            "context": stop,
            "alignment": alignment,
            "own_word_alignment": own_word_alignment,
            "accuracy": probability[..., start:stop].mean(axis=(1, 2)),
            "control_alignment": source.alignments(shuffled_means),
            "control_accuracy": shuffled_accuracy,
            "control_excess_errors": errors["bigram_errors"] - errors["input_errors"],
            "excess_errors": errors["model_errors"] - errors["input_errors"],
        }
    )


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """Tabulate each model's measures against its size, at the shortest walk's last window."""
    shortest = min(sources, key=lambda source: source.subject.clean[0].walks.shape[1])
    start, stop = shortest.subject.clean[0].windows[-1]
    curves, evidence = [], []
    for source in sorted(sources, key=lambda source: source.parameters):
        rows = _model_evidence(source, start, stop)
        evidence.append(rows)
        for panel in LABELS:
            points = dotted(panel, source.model, [source.parameters], rows[[panel]], RANGES[panel])
            curves.append(points.assign(context=stop))

    _, null_99 = shortest.null(shortest.subject.scored_means(shortest.subject.clean))
    nulls = {"alignment": null_99, "accuracy": chance_accuracy(shortest.graph), "excess_errors": 0}
    sizes = [source.parameters for source in sources]
    curves += [level(panel, "null", sizes, null) for panel, null in nulls.items()]
    return pd.concat(curves), pd.concat(evidence)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.6)
    table = table.assign(x=table["x"] / 1e6)
    smallest, largest = table["x"].min(), table["x"].max()
    tick_multiples = (1, 1.5, 2, 3, 5, 7) if largest < 5 * smallest else (1, 3)
    for axes, (panel, label) in zip(grid, LABELS.items(), strict=True):
        rows = table[table["panel"] == panel]
        replicates = table[table["panel"] == panel + REPLICATES]
        is_null = rows["context"].isna()  # not told by `series`, which is any model's name
        for index, (model, means) in enumerate(rows[~is_null].groupby("series", sort=False)):
            style = point_style(index)
            draw_points(axes, means, label=literal(str(model)), **style)
            draw_replicates(axes, replicates[replicates["series"] == model], style["color"])
        axes.axhline(rows.loc[is_null, "y"].mean(), label=NULL_OR_PERCENTILE, **NULL)
        axes.set(
            xscale="log",
            xlim=(smallest / 1.4, largest * 1.4),
            title=f"After {table['context'].max():.0f} words",
        )
        axes.set(xlabel="Parameters (millions)", ylabel=label)
        axes.xaxis.set(
            major_locator=LogLocator(subs=tick_multiples),
            major_formatter="{x:g}",
            minor_locator=NullLocator(),
        )
        if RANGES[panel] == SHARE:
            axes.set_ylim(0, 1.02)
    shared_legend(figure, grid[:1], columns=4)
    return figure


def slope_interval(x: Floats, y: Floats) -> Interval:
    """Return the least-squares slope of y in x, with Student's 95% interval.

    The interval's points are the slope plus each observation's influence on it.
    """
    count, x = len(x), x - x.mean()
    sum_of_squares = (x**2).sum()
    if not sum_of_squares:
        return Interval(np.nan)
    slope = float(x @ y / sum_of_squares)
    residuals = y - y.mean() - slope * x
    points = tuple((slope + count * x * residuals / sum_of_squares).tolist())
    if count < MIN_MODELS:
        return Interval(slope, points=points)
    standard_error = np.sqrt(residuals @ residuals / (count - 2) / sum_of_squares)
    half_width = stdtrit(count - 2, 0.975) * standard_error
    return Interval(slope, slope - half_width, slope + half_width, points)


def _judge_trend(models: pd.DataFrame, column: str, higher_is_better: bool) -> Claim:
    """Judge whether one measure improves with size. `models` has one row for each model."""
    doublings = np.log2(models["parameters"].to_numpy())
    slope = slope_interval(doublings, models[column].to_numpy())
    control = slope_interval(doublings, models[f"control_{column}"].to_numpy())
    name = "the change per doubling of parameters"
    if higher_is_better:
        improves = over(f"{name} is above 0", slope, name=name)
    else:
        improves = under(f"{name} is below 0", slope, name=name)
    too_few = ""
    if len(models) < MIN_MODELS or models["parameters"].nunique() < 2:
        too_few = TOO_FEW
    return judged(
        "Larger models do better",
        slope,
        improves,
        null=0,
        control=Control(control.estimate),
        unless=too_few,
    )


def model_scaling(table: pd.DataFrame) -> Cases:
    """Judge each measure's trend with size.

    Each model is one replicate, since more placements of a few models cannot establish a trend.
    """
    models = table.groupby("model").mean()
    return {
        "alignment": _judge_trend(models, "alignment", higher_is_better=True),
        "accuracy": _judge_trend(models, "accuracy", higher_is_better=True),
        "excess errors": _judge_trend(models, "excess_errors", higher_is_better=False),
    }


def smoother_when_better(table: pd.DataFrame) -> Claim:
    """Judge, with each model as one replicate, whether own-word alignment rises with accuracy."""
    models = table.groupby("model").mean().dropna(subset="own_word_alignment")
    slope = slope_interval(models["accuracy"].to_numpy(), models["own_word_alignment"].to_numpy())
    name = "the slope of own-word alignment in accuracy, over models,"
    return judged(
        "Models that predict better store a smoother graph",
        slope,
        over(f"{name} is above 0", slope, name=name),
        null=0,
        unless=TOO_FEW if len(models) < MIN_MODELS else "",
    )


CLAIMS = {"model-scaling": model_scaling, "smoother-when-better": smoother_when_better}

"""All subjects side by side

The paper says that a model's word representations come to draw the graph as depth and context
grow. How do this run's subjects differ in that?

Alignment is 1 when the top principal components match the graph's low modes. An echo of the
previous word is enough for that, as the previous-token control shows, so own-word alignment scores
what remains once that word is regressed out. The curves by layer are of the last window, and those
by context of each placement's scored layer. If depths differ, layers are given as a share of the
depth. Bands are 95% intervals over placements. A thin dashed line is the subject of that colour on
the shuffled walk, and the null is the highest of the subjects' 99th percentiles with permuted
words, in the last window. An early window holds fewer words, so its chance level is higher.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from attention_spectra.core.errors import notice
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.comparison import CONTROL, best_measured, context_of, score_table
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import SHARE
from attention_spectra.metrics.subject import layer_alignments
from attention_spectra.plots.booktabs import comparison_tex
from attention_spectra.plots.lines import SHARED, context_axis, layer_axis, shared_legend
from attention_spectra.plots.theme import GREEN, GREY, INK, PALETTE, band, literal, panels, shades

FIELDS = {"Alignment": "word_means", "Own-word alignment": "own_means"}
NULL, SHUFFLED = "null, 99th percentile", "shuffled walk"
COLOURS = [colour for colour in PALETTE if colour != GREEN] + [INK]  # green is the control's
MOST_BANDS = 6


def _curves(source: Source, score: str, field: str, relative: bool) -> Iterator[pd.DataFrame]:
    subject = source.subject
    layers, stops = np.arange(subject.alignments.shape[1]), subject.clean[0].windows[:, 1]
    depths = layers / max(layers[-1], 1) if relative else layers
    for condition, records in (("clean", subject.clean), ("shuffled", subject.shuffled)):
        if records:
            by_layer = layer_alignments(records, source.target, field=field)
            windows = (subject.scored_means(records, at, field) for at in range(len(stops)))
            by_context = np.column_stack(list(map(source.alignments, windows)))
            about = {"score": score, "condition": condition, "subject": source.model}
            yield curve("by layer", "", depths, by_layer, SHARE).assign(**about, layer=layers)
            if subject.has_tokens:
                yield curve("by context", "", stops, by_context, SHARE).assign(**about)


def _references(sources: list[Source], field: str, drawn: pd.DataFrame) -> Iterator[pd.DataFrame]:
    shown = best_measured([source.subject for source in sources])
    stops = shown.clean[0].windows[:, 1]
    windows = (shown.control_means(at, field) for at in range(len(stops)))
    control = np.column_stack(list(map(sources[0].alignments, windows)))
    nulls = [s.null(s.subject.scored_means(s.subject.clean, field=field))[1] for s in sources]
    across = {panel: rows["x"] for panel, rows in drawn.groupby("panel")}
    if shown.has_tokens:
        yield curve("by context", CONTROL, stops, control, SHARE).assign(condition="control")
    last = level("by layer", CONTROL, across["by layer"], control[:, -1], SHARE)
    yield last.assign(condition="control")
    for panel, x in across.items():
        yield level(str(panel), NULL, x, pd.Series(nulls).max()).assign(condition="null")


def measure(sources: list[Source], _settings: Settings) -> Findings:
    relative, tables = len({s.subject.alignments.shape[1] for s in sources}) > 1, []
    for score, field in FIELDS.items():
        if own := [s for s in sources if field == "word_means" or s.subject.has_own_words]:
            drawn = pd.concat(rows for s in own for rows in _curves(s, score, field, relative))
            references = pd.concat(_references(own, field, drawn))
            tables += [drawn, references.assign(score=score, subject=references["series"])]
    if len({context_of(source.subject) for source in sources if source.parameters}) > 1:
        notice(
            "the models read walks of different lengths, so their differences are partly those of "
            "context: set walk.length to one that they can all read"
        )
    columns = ["score", "panel", "subject", "condition", "layer", "x", "y", "low", "high"]
    return pd.concat(tables)[columns], None


def further_tables(sources: list[Source]) -> dict[str, pd.DataFrame | str]:
    scores = score_table([s.model for s in sources], [s.subject for s in sources])
    return {"scores.tsv": scores, "comparison.tex": comparison_tex(scores)}


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=4.8, sharey=True)
    names = table.loc[table["condition"] == "clean", "subject"].unique()
    colours = dict(zip(names, COLOURS if len(names) <= len(COLOURS) else shades(len(names))))  # noqa: B905
    layered = table.dropna(subset="layer")
    places = [(score, panel) for score in FIELDS for panel in ("by layer", "by context")]
    for axes, (score, panel) in zip(grid, places, strict=True):
        own = table[(table["score"] == score) & (table["panel"] == panel)]
        for (name, condition), rows in own.groupby(["subject", "condition"], sort=False):
            style: dict[str, Any] = {"label": literal(str(name)), "color": colours.get(name)}
            if condition == "shuffled":
                style |= {"label": "_", "linestyle": "--", "linewidth": 0.6}
            elif condition != "clean":
                style |= SHARED[str(name)]
            if condition == "shuffled" or (condition == "clean" and len(names) > MOST_BANDS):
                rows = rows.assign(low=np.nan, high=np.nan)
            band(axes, rows, "x", "y", marker="o" * (len(rows) == 1), **style)
        if own.empty:
            axes.text(0.5, 0.5, "not measured", transform=axes.transAxes, ha="center")
        elif panel == "by context":
            context_axis(axes)
        elif (layered["x"] == layered["layer"]).all():
            layer_axis(axes)
        else:
            axes.set_xlabel("Layer / depth")
        axes.set(ylim=(0, 1.02), ylabel=score if panel == "by layer" else "")
    grid[0].set_title("Last window")
    grid[1].set_title("Scored layer")
    if (table["condition"] == "shuffled").any():
        grid[0].plot([], [], color=GREY, linestyle="--", linewidth=0.6, label=SHUFFLED)
    shared_legend(figure, grid, columns=4)
    return figure

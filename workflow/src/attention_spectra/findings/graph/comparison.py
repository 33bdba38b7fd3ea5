"""All subjects side by side

The paper says that a model's word representations come to draw the graph as depth and context
grow. How do this run's subjects differ in that?

Alignment is 1 when the top principal components match the graph's low modes. An echo of the
previous word is enough for that, as the previous-token control shows, so own-word alignment scores
what remains once that word is regressed out. The curves by layer are of the last window, and those
by context of each placement's scored layer. If depths differ, layers are given as a share of the
depth. Bands are 95% intervals over placements. A thin dashed line is the subject of that colour on
the shuffled walk, and the null is the highest of the subjects' 99th percentiles with permuted
words, in the last window. An early window holds fewer words, so its chance level is higher, and the
earliest are too short to give an own-word alignment.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.core.errors import notice
from attention_spectra.findings.sources import Findings, Settings, Source, highest_null
from attention_spectra.metrics.comparison import (
    CONTROL,
    Entry,
    best_measured,
    context_of,
    score_table,
)
from attention_spectra.metrics.curves import curve, level
from attention_spectra.metrics.intervals import SHARE
from attention_spectra.metrics.subject import layer_alignments
from attention_spectra.plots.booktabs import DEFAULT_COLUMNS, comparison_tex
from attention_spectra.plots.lines import SHARED, context_axis, layer_axis, shared_legend
from attention_spectra.plots.theme import GREY, INK, PALETTE, band, literal, panels, shades

FIELDS = {"Alignment": "word_means", "Own-word alignment": "own_means"}
NULL, SHUFFLED = "null, 99th percentile", "shuffled walk"
COLOURS = [*PALETTE, INK]
MOST_BANDS = 6  # with more subjects, their bands would hide each other


def _subject_curves(
    source: Source, score: str, field: str, relative_depth: bool
) -> Iterator[pd.DataFrame]:
    """One subject's score by layer and by context, on the clean and the shuffled walks."""
    subject = source.subject
    layers, contexts = np.arange(subject.alignments.shape[1]), subject.clean[0].windows[:, 1]
    depths = layers / max(layers[-1], 1) if relative_depth else layers
    for condition, records in (("clean", subject.clean), ("shuffled", subject.shuffled)):
        if not records:
            continue
        labels = {"score": score, "condition": condition, "subject": source.model}
        by_layer = layer_alignments(records, source.target, field=field)
        yield curve("by layer", "", depths, by_layer, SHARE).assign(**labels, layer=layers)
        if subject.has_tokens:
            by_context = subject.context_alignments(records, field)
            yield curve("by context", "", contexts, by_context, SHARE).assign(**labels)


def _reference_curves(
    sources: list[Source], field: str, subject_curves: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """The previous-token control and the null, over the same x as the subjects' curves."""
    reference = best_measured([source.subject for source in sources])
    control = reference.control_alignments(field)
    x_by_panel = {panel: rows["x"] for panel, rows in subject_curves.groupby("panel")}
    if reference.has_tokens:
        contexts = reference.clean[0].windows[:, 1]
        yield curve("by context", CONTROL, contexts, control, SHARE).assign(condition="control")
    last_window = level("by layer", CONTROL, x_by_panel["by layer"], control[:, -1], SHARE)
    yield last_window.assign(condition="control")
    null = highest_null(sources, field)
    for panel, x in x_by_panel.items():
        yield level(str(panel), NULL, x, null).assign(condition="null")


def measure(sources: list[Source], _settings: Settings) -> Findings:
    depths_differ = len({source.subject.alignments.shape[1] for source in sources}) > 1
    tables = []
    for score, field in FIELDS.items():
        scorable = sources
        if field == "own_means":
            scorable = [source for source in sources if source.subject.has_own_words]
        if not scorable:
            continue
        curves = pd.concat(
            rows
            for source in scorable
            for rows in _subject_curves(source, score, field, depths_differ)
        )
        references = pd.concat(_reference_curves(scorable, field, curves))
        tables += [curves, references.assign(score=score, subject=references["series"])]
    if len({context_of(source.subject) for source in sources if source.parameters}) > 1:
        notice(
            "the models read walks of different lengths, so their differences are partly those of "
            "context: set walk.length to one that they can all read"
        )
    columns = ["score", "panel", "subject", "condition", "layer", "x", "y", "low", "high"]
    return pd.concat(tables)[columns], None


def further_tables(sources: list[Source], settings: Settings) -> dict[str, pd.DataFrame | str]:
    """The scores under each condition, and those on the clean walks in LaTeX."""
    arms = list(dict.fromkeys(arm for source in sources for arm in source.arms))
    tables = []
    for condition in ("clean", "noisy", *arms):  # only language models have more than the first
        readers = [each for each in sources if condition in ("clean", *each.conditions)]
        entries = [_entry(source, condition) for source in readers]
        if entries:
            scores = score_table(condition, entries, is_arm=condition in arms)
            tables.append(scores.assign(graph=sources[0].graph_name))
    latex = comparison_tex(tables[0], settings.get("columns", DEFAULT_COLUMNS))
    scores = pd.concat(tables)
    is_noisy = scores["condition"] == "noisy"
    return {
        "scores.tsv": scores[~is_noisy],
        "noisy_scores.tsv": scores[is_noisy],
        "comparison.tex": latex,
    }


def _entry(source: Source, condition: str) -> Entry:
    subject = source.subject
    controls = source.controls("noisy") if condition == "noisy" else subject.control
    records = subject.clean if condition == "clean" else source.records(condition)
    return Entry(source.model, subject, records, controls, is_imported=not source.walk_folders)


def _draw_curves(axes: Axes, panel_rows: pd.DataFrame, colours: Mapping[str, Any]) -> None:
    for (name, condition), rows in panel_rows.groupby(["subject", "condition"], sort=False):
        style: dict[str, Any] = {"label": literal(str(name)), "color": colours.get(str(name))}
        if condition == "shuffled":
            style |= {"label": "_", "linestyle": "--", "linewidth": 0.6}
        elif condition != "clean":
            style |= SHARED[str(name)]
        if condition == "shuffled" or (condition == "clean" and len(colours) > MOST_BANDS):
            rows = rows.assign(low=np.nan, high=np.nan)
        marker = "o" if rows["y"].count() == 1 else ""  # a line through one point is invisible
        band(axes, rows, "x", "y", marker=marker, **style)


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(2, 2, height=4.8, sharey=True)
    names = table.loc[table["condition"] == "clean", "subject"].unique()
    palette = COLOURS if len(names) <= len(COLOURS) else shades(len(names))
    colours = dict(zip(names, palette, strict=False))
    layered = table.dropna(subset="layer")
    places = [(score, panel) for score in FIELDS for panel in ("by layer", "by context")]
    for axes, (score, panel) in zip(grid, places, strict=True):
        rows = table[(table["score"] == score) & (table["panel"] == panel)]
        _draw_curves(axes, rows, colours)
        if rows["y"].isna().all():
            reason = "not measured" if rows.empty else "not determined"
            axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center")
            axes.set_xticks([])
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

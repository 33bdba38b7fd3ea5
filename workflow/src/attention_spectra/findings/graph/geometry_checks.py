"""Is that drawing more than an echo of the previous word?

The paper reads the drawing as a sign that the model has stored the graph. But on a walk the
previous word is always a neighbour, so a state that merely remembers it draws the graph too. The
paper makes no such check.

A number in a title is the alignment, which is 1 for a perfect match with the graph's smoothest
modes. The shuffled walk has the same words without the graph (the synthetic model is then told that
all words are neighbours). The previous-token control, which is Andy Arditi's "neighbor mixing",
learns nothing: it adds the previous word's random embedding to the word's own. Own-word states are
what remains once the previous word is regressed out. Bands and bars are 95% intervals, and small
dots are placements. The null has the words permuted. Compression is 0 for an even lattice, and
above 0 if outer nodes are drawn inward.
"""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from attention_spectra.findings.graph._geometry import CONTROL, measure_geometry
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.arrows import inseparable
from attention_spectra.metrics.criteria import capitalised, compared, judged, over, sentences
from attention_spectra.metrics.graph_claims import (
    ALIGNMENT_MARGIN,
    ECHO,
    beyond_chance,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.own_words import undetermined_note
from attention_spectra.metrics.selection import on_searched_layer
from attention_spectra.metrics.subject import NO_TOKENS
from attention_spectra.metrics.verdicts import Claim
from attention_spectra.plots.bands import banded_panels
from attention_spectra.plots.lines import (
    Style,
    context_axis,
    draw_lines,
    draw_scores,
    layer_axis,
)
from attention_spectra.plots.networks import draw_graph, frame
from attention_spectra.plots.theme import CONTROL_COLOUR, NULL

CHECK_PANELS = {
    "theory": "What the theorem\npredicts, $D^{-1/2}f$",
    "shuffled walk": "Shuffled\nwalk",
    CONTROL: "Previous-token\ncontrol",
    "model, own-word": "Model,\nown-word",
    "control, own-word": "Control,\nown-word",
}
STYLES: dict[str, Style] = {
    "control, own-word": {"color": CONTROL_COLOUR, "linestyle": ":"},
    "control": {"color": CONTROL_COLOUR},
}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    (source,) = sources
    table, evidence = measure_geometry(source)
    return table[~table["panel"].isin(["graph", "adjacency", "operator", "model"])], evidence


def _draw_check(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    frame(axes, rows[["x", "y"]].to_numpy(), margin=0.08)
    if rows.empty:
        axes.text(0, 0, "not\nmeasured", ha="center", va="center")
    elif rows["x"].isna().all():
        axes.text(0, 0, "not\ndetermined", ha="center", va="center")
    else:
        draw_graph(axes, rows, size=11)
        if pd.notna(score := rows["alignment"].max()):
            title += f": {score:.2f}"
    axes.set_title(title, size=7)


def draw(table: pd.DataFrame) -> Figure:
    figure, (checks, plots) = banded_panels(
        ("Checks that the paper does not make", 1.95, [1] * 5),
        ("", 2.45, [1.3, 1.3, 1.85, 0.8]),
    )
    for axes, (panel, title) in zip(checks, CHECK_PANELS.items(), strict=True):
        _draw_check(axes, table[table["panel"] == panel], title)
    by_layer, by_context, placements, compressed = plots
    draw_lines(by_layer, table, "by layer", STYLES)
    draw_lines(by_context, table, "by context", STYLES, marker="o", markersize=2.5)
    draw_scores(placements, table, "scores", STYLES)
    draw_scores(compressed, table, "compression", STYLES)
    layer_axis(by_layer)
    if by_context.lines:
        context_axis(by_context)
        by_context.xaxis.set_major_locator(LogLocator())
    else:
        by_context.text(0.5, 0.5, "by context:\nnot measured", ha="center", va="center")
        by_context.set_xticks([])
    for axes, title in zip(plots, ("Last window", "Scored layer", "Placements"), strict=False):
        axes.set(ylim=(0, 1.02), title=title)
        axes.tick_params(labelleft=axes is by_layer)
    by_layer.set_ylabel("Alignment")
    compressed.axhline(0, **NULL)
    compressed.set_ylabel("Compression β")
    legend = by_layer.get_legend_handles_labels()
    by_layer.figure.legend(*legend, loc="outside lower center", ncols=4)
    return figure


def _lacks_own_words(rows: pd.DataFrame) -> str:
    """Why the records have no own-word states, or "" if they have."""
    if rows["has_own_words"].all():
        return ""
    if not rows["has_tokens"].all():
        return f"{capitalised(NO_TOKENS)}."
    return "These records lack own-word states: set `probe.adopt` to false to measure them."


def stored_graph(rows: pd.DataFrame) -> Claim:
    alignments, control = rows["own_word_alignment"], rows["control_own_word_alignment"]
    fading = rows["fading_own_word_alignment"]
    echo_note = ""
    if fading.notna().any():
        echo_note = (
            f"An echo of many earlier words has an own-word alignment of {fading.mean():.2f}."
        )
    only_smooth = ""
    if alignments.mean() <= rows["own_null_99"].mean():
        only_smooth = "A model may store the graph in its rough modes, which this does not test."
    claim = judged(
        "Each word's own representation holds a smooth map of the graph, beyond an echo of the "
        "last word",
        mean_interval(alignments, SHARE),
        beyond_chance(rows, "own-word alignment", "own_word_alignment", "own_null"),
        over(
            "it is above the previous-token control's",
            alignments - control,
            margin=ALIGNMENT_MARGIN,
            name="the lead over the previous-token control",
        ),
        over(
            "it is above that of an echo of many earlier words",
            alignments - fading,
            margin=ALIGNMENT_MARGIN,
            name="the lead over an echo of many earlier words",
        ),
        note=sentences(undetermined_note(alignments), echo_note, only_smooth),
        null=rows["own_null_mean"].mean(),
        control=compared(ECHO, control, alignments),
        unless=saturated(rows["single_null_99"]) or _lacks_own_words(rows) or inseparable(rows),
    )
    claim = on_whole_graph(claim, rows)
    if not rows["has_own_words"].all():
        return claim
    return on_searched_layer(claim, rows, corrected_null=True)


CLAIMS = {"stored-graph": stored_graph}

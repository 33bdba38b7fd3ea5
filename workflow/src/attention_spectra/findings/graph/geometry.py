"""The model's principal components beside the graph's modes

The paper (Figure 2) says that the two directions in which the word representations differ most are
the graph's two smoothest modes, so that plotting them draws the graph, with its outer nodes drawn
inward.

Left: the graph itself, with edges of even length. Middle: the eigenvectors of the paper's operator
M. Right: the model's principal components (PCs) for the placement with the median score. The number
in its title is the alignment, which is 1 for a perfect match. The next figure has the controls. For
imported states, the replicates are the file's walks, or a lone walk's jackknife values.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from attention_spectra.findings.graph._geometry import measure_geometry
from attention_spectra.findings.sources import Findings, Settings, Source
from attention_spectra.metrics.criteria import compared, judged, over
from attention_spectra.metrics.frames import explorer_table
from attention_spectra.metrics.graph_claims import (
    ECHO,
    on_whole_graph,
    saturated,
)
from attention_spectra.metrics.intervals import SHARE, mean_interval
from attention_spectra.metrics.selection import on_searched_layer
from attention_spectra.metrics.verdicts import Claim, Verdict
from attention_spectra.plots.networks import draw_labelled_graph
from attention_spectra.plots.theme import panels

PANELS = {"graph": "The graph", "operator": "Eigenvectors of $M$", "model": "Model"}


def measure(sources: list[Source], _settings: Settings) -> Findings:
    """The table also has the rows that `geometry_checks` draws, as in earlier releases."""
    (source,) = sources
    return measure_geometry(source)


def further_tables(sources: list[Source], _settings: Settings) -> dict[str, pd.DataFrame]:
    """The word on each node in each placement, and the data of the report's explorer."""
    subject = sources[0].subject
    words = pd.DataFrame(
        {"placement": placement, "node": node, "word": word}
        for placement, record in enumerate(subject.clean)
        for node, word in zip(subject.graph.words, record.words, strict=True)
    )
    explorer = {"explorer.tsv": explorer_table(subject)} if subject.has_tokens else {}
    return {"words.tsv": words, **explorer}


def _draw_panel(axes: Axes, rows: pd.DataFrame, title: str) -> None:
    draw_labelled_graph(axes, rows)
    panel = rows.iloc[0]
    count = int(panel["components"])
    if panel["panel"] == "graph":
        axes.set_title(title)
        return
    if pd.isna(panel["layer"]):
        span = f"Eigenvectors 2–{count + 1}"
    else:
        title += f", layer {panel['layer']:.0f}: {panel['alignment']:.2f}"
        span = f"PCs 1–{count}, {panel['explained']:.0%} of the variance"
    view = "rotated" if count <= 2 else "one view"
    axes.set(title=title, xlabel=f"{span} ({view})")


def draw(table: pd.DataFrame) -> Figure:
    figure, grid = panels(1, 3, height=2.75)
    figure.suptitle("The paper's Figure 2", weight="bold", size=8)
    if not (table["panel"] == "graph").any():  # a table of release 0.2
        table = table.replace({"panel": {"theory": "graph"}})
    for axes, (panel, title) in zip(grid, PANELS.items(), strict=True):
        _draw_panel(axes, table[table["panel"] == panel], title)
    return figure


def _without_replicates(claim: Claim, bar: float, chance: float) -> Claim:
    """Judge imported word means, which give no interval, by their score alone."""
    score = claim.measured.estimate
    if score > bar:
        verdict = Verdict.HOLDS
    elif score <= chance:
        verdict = Verdict.FAILS
    else:
        verdict = Verdict.INCONCLUSIVE
    note = (
        "Word means give no interval, so this judges only the means that were saved. The "
        f"previous-token control scores {claim.control:.2f} on a walk of its own."
    )
    return replace(
        claim,
        verdict=verdict,
        criterion=f"{claim.criterion}; it fails at or under that chance level, {chance:.2f}",
        note=note,
    )


def graph_geometry(rows: pd.DataFrame) -> Claim:
    alignment = mean_interval(rows["alignment"], SHARE)
    bar = (rows["single_null_99"].mean() + 1) / 2
    halfway = "halfway from what one placement reaches by chance to 1"
    claim = judged(
        "The top principal components of the word representations draw the graph",
        alignment,
        over(f"alignment is above {bar:.2f}, {halfway}", alignment, bar, name="the alignment"),
        null=rows["null_mean"].mean(),
        control=compared(ECHO, rows["control_alignment"], rows["alignment"]),
        unless=saturated(rows["single_null_99"]),
    )
    undecided = claim.verdict == Verdict.INCONCLUSIVE and np.isnan(alignment.low)
    if undecided and not rows["has_tokens"].all():
        claim = _without_replicates(claim, bar, rows["single_null_99"].mean())
    return on_searched_layer(on_whole_graph(claim, rows), rows, corrected_null=True)


def periphery_compressed(rows: pd.DataFrame) -> Claim:
    beta = mean_interval(rows["compression"])
    claim = judged(
        "Nodes with few neighbours are drawn inward",
        beta,
        over(
            "the compression β, the slope of log edge length on log degree, is above 0",
            beta,
            name="the compression β",
        ),
        null=0,
        control=compared(ECHO, rows["control_compression"], rows["compression"]),
        unless="Every edge joins nodes of the same degrees." if rows["regular"].all() else "",
    )
    return on_searched_layer(on_whole_graph(claim, rows), rows)


CLAIMS = {"graph-geometry": graph_geometry, "periphery-compressed": periphery_compressed}
